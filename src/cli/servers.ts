import { type Config, loadConfig } from '../config/index.js';
import { Hub } from '../hub/hub.js';
import type { HubOptions, ServerSource } from '../hub/types.js';
import type { Secrets } from '../inspect/secrets.js';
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

let secrets: Secrets | undefined;

/** The secrets of every server chosen in this process, reloads included. */
export async function secretsOf({ servers, config }: ChosenServers): Promise<Secrets> {
  secrets ??= new (await import('../inspect/secrets.js')).Secrets();
  secrets.learn(servers, config.secrets);
  return secrets;
}

export async function chooseServers(words: string[], options: GlobalOptions): Promise<ChosenServers> {
  const config = await loadConfig({ file: options.config });
  const commandLines = options.stdio ?? [];
  const servers = await serversFor(words, commandLines, config);
  const named = words.length + commandLines.length > 0;
  // Notices about other servers are noise when the user has named those that count.
  for (const notice of config.notices) {
    if (!named || words.some((word) => notice.startsWith(`${word}: `) || notice.includes(`"${word}"`))) note(notice);
  }
  const chosen = { servers, named, config };
  if (secrets) await secretsOf(chosen);
  return chosen;
}

export async function resolveServers(words: string[], options: GlobalOptions): Promise<Record<string, ServerSource>> {
  return (await chooseServers(words, options)).servers;
}

async function recordingOptions(path: string, chosen: ChosenServers, { onMessage }: HubOptions): Promise<HubOptions> {
  const record = (await import('../inspect/recorder.js')).recordTo(path, await secretsOf(chosen), note);
  return {
    // A recording needs every server's lists, so none may come from the cache.
    cache: false,
    onMessage(...message) {
      record?.(...message);
      onMessage?.(...message);
    },
  };
}

/** A hub that has started nothing yet. */
export async function makeHub(
  chosen: ChosenServers,
  options: GlobalOptions,
  hubOptions: HubOptions = {},
): Promise<Hub> {
  return new Hub(chosen.servers, {
    waitFor: chosen.named ? Object.keys(chosen.servers) : [],
    logLevel: options.verbose ? 'debug' : 'warning',
    onEvent: hubNotes(options),
    ...hubOptions,
    ...(options.record !== undefined && (await recordingOptions(options.record, chosen, hubOptions))),
  });
}

export async function openHub(words: string[], options: GlobalOptions, hubOptions?: HubOptions): Promise<Hub> {
  return makeHub(await chooseServers(words, options), options, hubOptions);
}
