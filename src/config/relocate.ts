// An entry must mean the same after it moves to a file that is used from other folders.
import { existsSync } from 'node:fs';
import { basename, isAbsolute, resolve } from 'node:path';
import type { Entry } from './entry.js';
import { escapeText, mapStrings, rewrite } from './variables.js';

/** Whether the command depends on the folder that it starts in, as `node server.js` does. */
function namesFileIn({ command = '', args = [] }: Entry, folder: string): boolean {
  const words = [...(/[\\/]/.test(command) ? [command] : []), ...args.map((word) => word.replace(/^-[\w-]+=/, ''))];
  return words.some((word) => word !== '' && !isAbsolute(word) && existsSync(resolve(folder, word)));
}

/** Makes relative paths absolute from `folder`. With a `workspace`, the server is tied to that project too. */
export function relocate(entry: Entry, folder: string, workspace?: string): Entry {
  const absolute = (template: string): string =>
    /^(~|\$\{)/.test(template) || isAbsolute(template) ? template : resolve(escapeText(folder), template);
  const moved = mapStrings(entry, (text) =>
    rewrite(text, ({ kind, name }) => {
      if (kind === 'file') return `\${file:${absolute(name)}}`;
      if (kind !== 'place' || !workspace || !/^(workspace|cwd)/.test(name)) return undefined;
      return escapeText(name.endsWith('Basename') ? basename(workspace) : workspace);
    }),
  );
  if (moved.envFile) moved.envFile = absolute(moved.envFile);
  if (moved.cwd) moved.cwd = absolute(moved.cwd);
  else if (moved.command && (workspace || namesFileIn(moved, folder))) moved.cwd = escapeText(workspace ?? folder);
  return moved;
}
