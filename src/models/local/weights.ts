import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { LocalError, UsageError } from '../../platform/errors.js';
import { makePrivateFolder } from '../../platform/files.js';
import { downloadSize, type Weights } from './catalog.js';
import { convertToGguf } from './convert.js';
import { download, NotOffered } from './download.js';
import { localPath, makeOnce, type SetupOptions } from './setup.js';

const DEFAULT_ENDPOINT = 'https://huggingface.co';

export const weightsPath = (weights: Weights): string => localPath(`${weights.id}.gguf`);

export const findInstalled = (ranked: readonly Weights[]): Weights | undefined =>
  ranked.find((weights) => existsSync(weightsPath(weights)));

function endpointOf({ env = process.env }: SetupOptions): string {
  const endpoint = env.HF_ENDPOINT?.trim() || DEFAULT_ENDPOINT;
  if (!/^https?:\/\//i.test(endpoint) || !URL.canParse(endpoint)) {
    throw new UsageError(`HF_ENDPOINT must be an http or https URL, such as ${DEFAULT_ENDPOINT}.`);
  }
  return endpoint.replace(/\/+$/, '');
}

async function install(weights: Weights, what: string, options: SetupOptions): Promise<void> {
  const { onDownload, signal } = options;
  const source = `${endpointOf(options)}/${weights.repository}/resolve/${weights.revision}`;
  const folder = localPath(`${weights.id}.download`);
  const total = downloadSize(weights);
  makePrivateFolder(folder);
  let done = 0;
  for (const file of weights.files) {
    const onProgress = (received: number): void => onDownload?.({ what, received: done + received, total });
    await download(new URL(`${source}/${file.name}`), file, join(folder, file.name), { onProgress, signal });
    done += file.bytes;
  }
  const published = weights.files.find((file) => file.name.endsWith('.gguf'));
  const made = join(folder, published?.name ?? 'converted.gguf');
  if (!published) {
    await convertToGguf(folder, made, (received, size) => {
      signal?.throwIfAborted();
      onDownload?.({ what: `${weights.name}, converting`, received, total: size });
    });
  }
  await rename(made, weightsPath(weights));
  await rm(folder, { recursive: true });
}

/** The best of `ranked` that is on disk, else the best that the hub offers. `notice` says why it is not the first. */
export async function ensureWeights(
  ranked: readonly Weights[],
  options: SetupOptions,
): Promise<{ weights: Weights; notice?: string }> {
  const installed = findInstalled(ranked);
  if (installed) return { weights: installed };
  const refusals: string[] = [];
  for (const weights of ranked) {
    const path = weightsPath(weights);
    const why = refusals.join('; ');
    const what = why ? `${weights.name}, since ${why}` : weights.name;
    try {
      await makeOnce(
        path,
        () => existsSync(path),
        () => install(weights, what, options),
        options,
      );
      return why ? { weights, notice: `Using ${what}.` } : { weights };
    } catch (error) {
      if (!(error instanceof NotOffered)) throw error;
      refusals.push(`${weights.name} is not available (${error.message})`);
    }
  }
  throw new LocalError(
    'network',
    `${refusals.join('; ')}. Set HF_ENDPOINT to a hub that has it, or name a file with --model local/PATH.gguf.`,
  );
}
