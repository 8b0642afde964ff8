// What fetching the runtime and fetching the weights have in common.

import { existsSync } from 'node:fs';
import { withFileLock } from '../../platform/files.js';
import { homePath } from '../../platform/home.js';

export interface DownloadProgress {
  /** Names the step. A new value means that a new step has begun. */
  what: string;
  /** In bytes, as is `total`. */
  received: number;
  total?: number;
}

export interface SetupOptions {
  /** Default `process.env`. */
  env?: Record<string, string | undefined>;
  onDownload?(progress: DownloadProgress): void;
  signal?: AbortSignal;
}

export const localPath = (...parts: string[]): string => homePath('cache', 'local-model', ...parts);

/** Runs `make` unless its product is there. Of several processes one makes it, and the others wait however long. */
export async function makeOnce(
  path: string,
  isMade: () => boolean,
  make: () => Promise<void>,
  { onDownload, signal }: SetupOptions,
): Promise<void> {
  while (!isMade()) {
    signal?.throwIfAborted();
    if (existsSync(`${path}.lock`))
      onDownload?.({ what: 'the local model, once another process lets go', received: 0 });
    try {
      await withFileLock(path, () => (isMade() ? undefined : make()));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
    }
  }
}
