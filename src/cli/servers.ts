import { type Config, loadConfig } from '../config/index.js';
import { Hub } from '../hub/hub.js';
import type { HubOptions, ServerSource } from '../hub/types.js';
import { hubNotes } from './hub-notes.js';
import type { GlobalOptions } from './options.js';
import { note } from './output.js';
import { serversFor } from './server-words.js';

export interface ChosenServers {
  servers: Record<string, ServerSource>;
  /** Whether they were named on the command line. */
  named: boolean;
  config: Config;
}

export async function chooseServers(words: string[], options: GlobalOptions): Promise<ChosenServers> {
  const config = await loadConfig({ file: options.config });
  const commandLines = options.stdio ?? [];
  const servers = serversFor(words, commandLines, config);
  const named = words.length + commandLines.length > 0;
  // Notices about other servers are noise when the user has named those that count.
  for (const notice of config.notices) {
    if (!named || words.some((word) => notice.startsWith(`${word}: `) || notice.includes(`"${word}"`))) note(notice);
  }
  return { servers, named, config };
}

export async function resolveServers(words: string[], options: GlobalOptions): Promise<Record<string, ServerSource>> {
  return (await chooseServers(words, options)).servers;
}

/** A hub that has started nothing yet. */
export async function makeHub(
  { servers, named }: ChosenServers,
  options: GlobalOptions,
  hubOptions: HubOptions = {},
): Promise<Hub> {
  return new Hub(servers, {
    waitFor: named ? Object.keys(servers) : [],
    logLevel: options.verbose ? 'debug' : 'warning',
    onEvent: hubNotes(options),
    ...hubOptions,
  });
}

export async function openHub(words: string[], options: GlobalOptions, hubOptions?: HubOptions): Promise<Hub> {
  return makeHub(await chooseServers(words, options), options, hubOptions);
}
