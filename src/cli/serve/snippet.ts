// What to paste into an editor's config.
import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { bundledServers } from '../../servers/index.js';
import { terminalJson } from '../output.js';
import type { ServeFlags } from './options.js';
import type { Plan } from './plan.js';

const snippet = (entry: object): string => terminalJson({ mcpServers: { tooldock: entry } }, 2);

/** An editor has a PATH and a folder of its own, so every path is given in full. */
export function stdioSnippet(words: string[], flags: ServeFlags, { config }: Plan): string {
  const isFile = (word: string): boolean =>
    !(word in config.servers || Object.hasOwn(bundledServers, word) || /^https?:\/\//i.test(word));
  const args = [
    realpathSync(process.argv[1] as string),
    'serve',
    ...words.map((word) => (isFile(word) ? resolve(word) : word)),
    ...(flags.stdio ?? []).flatMap((line) => ['--stdio', line]),
    ...(flags.config ? ['--config', resolve(flags.config)] : []),
    ...(flags.search ? ['--search'] : []),
  ];
  return snippet({ command: process.execPath, args });
}

/** A token that the user chose is never printed. */
export function httpSnippet(url: string, token: string | undefined): string {
  return snippet({ type: 'http', url, ...(token && { headers: { Authorization: `Bearer ${token}` } }) });
}
