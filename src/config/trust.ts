// What the user has trusted in each folder: the hash of each item, under the item's id.
import { realpathSync } from 'node:fs';
import { homePath } from '../platform/home.js';
import { stringifyJson } from '../platform/json.js';
import { inKeyOrder } from '../platform/key-order.js';
import { readStore, updateStore } from './store.js';

export type Grants = Record<string, string>;

export const trustFile = (): string => homePath('data', 'trust.json');

export const trustedFolders = (): Record<string, Grants> => readStore<Grants>(trustFile());

export const grantsIn = (folder: string): Grants => trustedFolders()[realpathSync(folder)] ?? {};

/** `change` receives the grants that stand. A folder left with none is forgotten. */
export function updateGrants(folder: string, change: (grants: Grants) => Grants): Promise<void> {
  const key = realpathSync(folder);
  return updateStore<Grants>(trustFile(), (folders) => {
    const grants = change(folders[key] ?? {});
    if (Object.keys(grants).length > 0) folders[key] = grants;
    else delete folders[key];
  });
}

/** The same for the same data, however it is laid out. */
export async function fingerprint(data: unknown): Promise<string> {
  const { createHash } = await import('node:crypto');
  return createHash('sha256')
    .update(stringifyJson(inKeyOrder(data)))
    .digest('hex');
}

export function revokeGrants(folder: string, ids: string[]): Promise<void> {
  return updateGrants(folder, (grants) =>
    Object.fromEntries(Object.entries(grants).filter(([id]) => !ids.includes(id))),
  );
}
