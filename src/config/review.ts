// Everything in a folder that counts only once it is trusted.
import { realpathSync } from 'node:fs';
import { sep } from 'node:path';
import { folderEndpoints } from './environment.js';
import { entryFingerprint, type LoadedEntry, loadEntry, projectScope, readProject, serverGrant } from './load.js';
import type { Scope } from './resolve.js';
import type { Source } from './source.js';
import { grantsIn } from './trust.js';

export interface ReviewItem {
  id: string;
  /** A server's name, or a provider's base URL variable. */
  name: string;
  hash: string;
  status: 'trusted' | 'changed' | 'new';
  /** What was written, with variables unexpanded. */
  definition: unknown;
  /** What follows from it that the definition does not show at a glance. May hold any character. */
  effects: string[];
  /** It takes values from files other than the config. */
  drawsOnFiles: boolean;
}

export const SECRET_NAME = /key|token|secret|passw|credential|auth/i;

function effectsOf({ entry = {}, server, expansion, warnings }: LoadedEntry, folder: string): string[] {
  if (!server) return ['is disabled, and hides any server of yours with this name'];
  const steering = JSON.stringify([entry.command, entry.args, entry.cwd, entry.url, entry.envFile]);
  // A value is hidden only if it looks like a key and has no say in what runs or where it connects.
  const shown = (name: string, value: string): string =>
    `${name}=${SECRET_NAME.test(name) && /^\w[\w.+=/-]*$/.test(value) && !steering.includes(name) ? '(hidden)' : JSON.stringify(value)}`;
  const effects = [...expansion.fromFolder].map(
    ([name, value]) => `takes from the folder's .env: ${shown(name, value)}`,
  );
  if (expansion.fromProcess.size > 0)
    effects.push(`takes from your environment: ${[...expansion.fromProcess].join(', ')}`);
  for (const [path, content] of expansion.files) {
    if (content === null) continue;
    const isFolders = realpathSync(path).startsWith(realpathSync(folder) + sep);
    if (!isFolders) effects.push(`reads ${path}, which leads outside this folder`);
    else if (typeof content !== 'string') {
      effects.push(...Object.entries(content).map(([name, value]) => `takes from ${path}: ${shown(name, value)}`));
    } else effects.push(`reads ${path}${steering.includes('{file:') ? `: ${JSON.stringify(content)}` : ''}`);
  }
  if (entry.inheritEnv) effects.push("receives your whole environment, models' keys included");
  if (entry.allowTools) effects.push(`runs these tools without asking: ${entry.allowTools.join(', ')}`);
  if ('problem' in server) effects.push(`cannot start yet: ${server.problem}`);
  return [...effects, ...warnings];
}

export async function reviewEntry(source: Source, name: string, scope: Scope): Promise<Omit<ReviewItem, 'status'>> {
  const loaded = await loadEntry(source, name, scope);
  return {
    id: serverGrant(name),
    name,
    hash: await entryFingerprint(source, name, loaded),
    definition: loaded.entry ?? source.entries.get(name)?.value,
    effects: effectsOf(loaded, scope.folder),
    drawsOnFiles: loaded.expansion.fromFolder.size + loaded.expansion.files.size > 0,
  };
}

export async function reviewFolder(folder: string, notices: string[]): Promise<ReviewItem[]> {
  const items: Omit<ReviewItem, 'status'>[] = [];
  const [source, scope] = [await readProject(folder), await projectScope(folder, notices)];
  if (source) for (const name of source.entries.keys()) items.push(await reviewEntry(source, name, scope));
  for (const { id, hash, urls, hasKey, keyName } of await folderEndpoints(folder)) {
    const key = hasKey ? `the folder's own ${keyName}` : `your ${keyName}, if you have one,`;
    const effects = [`your conversations and ${key} are sent to this address`];
    items.push({ id, name: Object.keys(urls)[0] ?? id, hash, definition: urls, effects, drawsOnFiles: false });
  }
  const grants = grantsIn(folder);
  return items.map((item) => ({
    ...item,
    status: grants[item.id] === item.hash ? 'trusted' : grants[item.id] ? 'changed' : 'new',
  }));
}
