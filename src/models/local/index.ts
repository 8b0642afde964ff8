import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { UsageError } from '../../platform/errors.js';
import type { Model } from '../types.js';
import { DEFAULT_WEIGHTS, downloadSize, NAMED_WEIGHTS } from './catalog.js';
import { prepareEngine } from './engine.js';
import { LocalModel } from './model.js';
import { isRuntimeInstalled, RUNTIME_BYTES } from './runtime.js';
import type { SetupOptions } from './setup.js';
import { ensureWeights, findInstalled, weightsPath } from './weights.js';

export type { DownloadProgress } from './setup.js';

async function openFile(path: string, options: SetupOptions): Promise<Model> {
  // The shell leaves `~` alone after `local/`.
  const file = resolve(path.replace(/^~(?=[/\\])/, homedir));
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    const names = NAMED_WEIGHTS.map(({ id }) => `local/${id}`).join(', ');
    throw new UsageError(
      `There is no model file ${file}. Use local/PATH.gguf (local//PATH.gguf from the root), or one of ${names}.`,
    );
  }
  const load = await prepareEngine(options);
  return new LocalModel(`local/${path}`, await load(file));
}

/** A model in this process. `path` is a GGUF file or a model's name; what is missing is downloaded first. */
export async function createLocalModel(path: string | undefined, options: SetupOptions = {}): Promise<Model> {
  const named = NAMED_WEIGHTS.find(({ id }) => id === path?.toLowerCase());
  if (path && !named) return openFile(path, options);
  const load = await prepareEngine(options);
  const { weights, notice } = await ensureWeights(named ? [named] : DEFAULT_WEIGHTS, options);
  return new LocalModel(`local/${weights.id}`, await load(weightsPath(weights)), notice);
}

/** What plain `local` would use, and how much it would have to download first. */
export function localModelStatus(): { ready: boolean; name: string; downloadBytes: number } {
  const installed = findInstalled(DEFAULT_WEIGHTS);
  const weights = installed ?? DEFAULT_WEIGHTS[0];
  const downloadBytes = (isRuntimeInstalled() ? 0 : RUNTIME_BYTES) + (installed ? 0 : downloadSize(weights));
  return { ready: downloadBytes === 0, name: weights.name, downloadBytes };
}
