// tooldock's own small files: versioned JSON that only the owner can read.
import { UsageError } from '../platform/errors.js';
import { readTextIfPresent, withFileLock, writeAtomically } from '../platform/files.js';
import { isObject } from '../platform/json.js';

const FORMAT_VERSION = 1;

export function readStore<T>(path: string): Record<string, T> {
  const text = readTextIfPresent(path);
  if (text === undefined) return {};
  let store: unknown;
  try {
    store = JSON.parse(text);
  } catch {
    // Reported below, without the parser's message, which would quote the file's secrets.
  }
  if (isObject(store) && store.version === FORMAT_VERSION && isObject(store.entries))
    return store.entries as Record<string, T>;
  throw new UsageError(`${path} is damaged, or comes from a newer tooldock. Mend or delete it.`);
}

export async function updateStore<T>(path: string, change: (entries: Record<string, T>) => void): Promise<void> {
  await withFileLock(path, () => {
    const entries = readStore<T>(path);
    change(entries);
    return writeAtomically(path, `${JSON.stringify({ version: FORMAT_VERSION, entries }, undefined, 2)}\n`);
  });
}
