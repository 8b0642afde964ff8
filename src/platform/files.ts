import { mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';

/** The file's text without a byte-order mark, or undefined if there is no such file. */
export function readTextIfPresent(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

export interface WriteOptions {
  /** Leave the file's mode as it was. By default only its owner can read it. */
  keepMode?: boolean;
  /** `false` skips waiting for the disk, for what can be made again. */
  durable?: boolean;
}

/** Replaces a file in one step. */
export async function writeAtomically(path: string, text: string, options: WriteOptions = {}): Promise<void> {
  const { default: writeFile } = await import('write-file-atomic');
  makePrivateFolder(dirname(path));
  await writeFile(path, text, { fsync: options.durable ?? true, ...(!options.keepMode && { mode: 0o600 }) });
}

/** Runs `work` while no other process does so for this path. The file need not exist. */
export async function withFileLock<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  const { lock } = (await import('proper-lockfile')).default;
  makePrivateFolder(dirname(path));
  const release = await lock(path, {
    realpath: false,
    retries: { retries: 300, minTimeout: 10, maxTimeout: 200, randomize: true },
  });
  try {
    return await work();
  } finally {
    await release();
  }
}
