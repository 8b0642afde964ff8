// Notices when the source of a local server changes.
import { type FSWatcher, readdirSync, statSync, watch } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { ServerSource } from '../hub/types.js';

/** Files that can be parts of one program. What a server writes as data is none of these. */
const LANGUAGES = [/\.[cm]?[jt]sx?$/i, /\.py$/i, /\.go$/i, /\.rb$/i, /\.php$/i, /\.java$/i, /\.jar$/i];
const FOREIGN_FOLDER = /^(\..*|node_modules|__pycache__|venv|vendor|site-packages)$/;
/** The nearest ones. A script may well lie in a home folder. */
const MAX_FOLDERS = 256;
/** Milliseconds of quiet, since a save or a build is many writes. */
const SETTLE = 200;

function kindOf(path: string): 'file' | 'folder' | undefined {
  try {
    return statSync(path).isDirectory() ? 'folder' : 'file';
  } catch {
    return undefined;
  }
}

const languageOf = (path: string): RegExp | undefined => LANGUAGES.find((pattern) => pattern.test(path));

/** The script that a server's command line names, or else its own executable. */
export function sourceFile(server: ServerSource): string | undefined {
  if (!('command' in server)) return undefined;
  const { command, args = [], cwd = '.' } = server;
  const ownExecutable = command !== basename(command) && command !== process.execPath ? [command] : [];
  return [...args.filter(languageOf), ...ownExecutable]
    .map((word) => resolve(cwd, word))
    .find((path) => kindOf(path) === 'file');
}

/** Watches the file and, for a script, those of its language in and below its folder. Gives a function that stops. */
export function watchSource(file: string, onChange: (path: string) => void): () => void {
  const language = languageOf(file);
  const watchers = new Map<string, FSWatcher>();
  let timer: NodeJS.Timeout | undefined;

  const notice = (path: string): void => {
    if (language && !FOREIGN_FOLDER.test(basename(path)) && kindOf(path) === 'folder') cover(path);
    else if (path === file || language?.test(path)) {
      clearTimeout(timer);
      timer = setTimeout(onChange, SETTLE, path);
    }
  };

  // Folders rather than files, since editors save by replacing. A recursive watch would enter node_modules.
  const cover = (top: string): void => {
    const queue = [top];
    for (const folder of queue) {
      watchers.get(folder)?.close();
      watchers.delete(folder);
      if (watchers.size === MAX_FOLDERS) return;
      try {
        const watcher = watch(folder, (_event, name) => name && notice(join(folder, name)));
        watchers.set(folder, watcher);
        watcher.on('error', () => watchers.delete(folder));
        for (const entry of language ? readdirSync(folder, { withFileTypes: true }) : []) {
          if (entry.isDirectory() && !FOREIGN_FOLDER.test(entry.name)) queue.push(join(folder, entry.name));
        }
      } catch (error) {
        if (folder === dirname(file)) throw error;
      }
    }
  };

  cover(dirname(file));
  return () => {
    clearTimeout(timer);
    for (const watcher of watchers.values()) watcher.close();
  };
}
