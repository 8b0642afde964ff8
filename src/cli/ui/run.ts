import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type InspectorFlags, startInspector } from '../../web/inspector.js';
import { openInBrowser } from '../browser.js';
import { withFlagNames } from '../chat/options.js';
import type { GlobalOptions } from '../options.js';
import { note, print, terminalJson } from '../output.js';
import { serversFor } from '../server-words.js';
import { type ChosenServers, chooseServers, makeHub, secretsOf } from '../servers.js';

type UiOptions = GlobalOptions & Omit<InspectorFlags, 'reword'> & { open: boolean; watch: boolean };

/** For each server, the words that name it alone. Paths are absolute, since the command is pasted elsewhere. */
async function wordsByServer(
  words: string[],
  options: GlobalOptions,
  { servers, named, config }: ChosenServers,
): Promise<Map<string, string[]>> {
  const configFlag = options.config === undefined ? [] : ['--config', resolve(options.config)];
  if (!named) return new Map(Object.keys(servers).map((name) => [name, [...configFlag, name]]));
  const found = new Map<string, string[]>();
  const add = (given: object, naming: string[]): void => {
    for (const wanted of Object.keys(given)) {
      const isFree = (name: string): boolean => !found.has(name) && `${name}-`.startsWith(`${wanted}-`);
      const name = found.has(wanted) ? Object.keys(servers).find(isFree) : wanted;
      if (name !== undefined) found.set(name, naming);
    }
  };
  for (const word of new Set(words)) {
    const given = await serversFor([word], [], config);
    add(given, word in given || !existsSync(word) ? [...configFlag, word] : [resolve(word)]);
  }
  for (const line of options.stdio ?? []) add(await serversFor([], [line], config), ['--stdio', line]);
  return found;
}

export async function runInspector(words: string[], options: UiOptions): Promise<void> {
  const chosen = await chooseServers(words, options);
  const inspector = await startInspector({
    flags: { ...options, reword: withFlagNames },
    sources: chosen.servers,
    serverWords: await wordsByServer(words, options, chosen),
    watched: chosen.named && options.watch ? Object.keys(chosen.servers) : [],
    secrets: await secretsOf(chosen),
    makeHub: (hubOptions) => makeHub(chosen, options, hubOptions),
  });
  const stopped = Promise.race([once(process, 'SIGINT').then(() => 130), once(process, 'SIGTERM').then(() => 0)]);
  const url = inspector.url.href;
  print(options.json ? terminalJson({ url }) : url);
  note('The inspector is at this address. Whoever has it can use your servers and model. Ctrl-C stops it.');
  if (options.open && !(await openInBrowser(inspector.launchUrl))) note('No browser could be started.');
  process.exitCode = await stopped;
  await inspector.close();
}
