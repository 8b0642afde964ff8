import { createHash } from 'node:crypto';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { LocalError, messageOf } from '../../platform/errors.js';
import { httpRequest, shownUrl } from '../../platform/http.js';
import type { RemoteFile } from './catalog.js';

const IDLE_TIMEOUT = 60_000;
/** Tries in a row that bring nothing new. */
const MAX_FRUITLESS_TRIES = 3;
const RETRY_DELAY = 500;

/** The hub answered, and will not give this file. */
export class NotOffered extends Error {}

interface Watch {
  onProgress(received: number): void;
  signal?: AbortSignal | undefined;
}

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

async function fetchRest(url: URL, file: RemoteFile, partial: string, { onProgress, signal }: Watch): Promise<void> {
  const start = sizeOf(partial);
  const response = await httpRequest(url, {
    headers: start > 0 ? { range: `bytes=${start}-` } : {},
    redirect: 'any',
    idleTimeout: IDLE_TIMEOUT,
    signal,
  });
  const status = response.statusCode ?? 0;
  if (status !== 200 && status !== 206) {
    response.destroy();
    const problem = `${url.host} answered ${status}`;
    throw [401, 403, 404, 410, 451].includes(status) ? new NotOffered(problem) : new Error(problem);
  }
  let received = status === 206 ? start : 0;
  const output = await open(partial, received > 0 ? 'a' : 'w');
  try {
    onProgress(received);
    for await (const chunk of response as AsyncIterable<Buffer>) {
      await output.appendFile(chunk);
      received += chunk.length;
      if (received > file.bytes) return;
      onProgress(received);
    }
  } finally {
    await output.close();
  }
}

async function digestOf(path: string, signal: AbortSignal | undefined): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 22, signal })) hash.update(chunk);
  return hash.digest('hex');
}

/** Goes on from where an earlier try stopped. `path` appears only once it is whole and has the right digest. */
export async function download(url: URL, file: RemoteFile, path: string, watch: Watch): Promise<void> {
  if (existsSync(path)) return;
  const partial = `${path}.partial`;
  for (let fruitless = 0, most = sizeOf(partial); most < file.bytes; ) {
    try {
      await fetchRest(url, file, partial, watch);
      break;
    } catch (error) {
      watch.signal?.throwIfAborted();
      if (error instanceof NotOffered) throw error;
      fruitless = sizeOf(partial) > most ? 0 : fruitless + 1;
      most = Math.max(most, sizeOf(partial));
      if (fruitless === MAX_FRUITLESS_TRIES) {
        const next =
          (error as NodeJS.ErrnoException).code === 'ENOSPC'
            ? 'Free some disk space and run again to resume.'
            : 'Run again to resume, or set HF_ENDPOINT to a mirror of Hugging Face.';
        throw new LocalError('network', `Could not download ${file.name}: ${messageOf(error)}. ${next}`, {
          cause: error,
        });
      }
      await sleep(RETRY_DELAY * fruitless);
    }
  }
  if ((await digestOf(partial, watch.signal)) !== file.sha256) {
    await rm(partial);
    throw new LocalError(
      'bad_response',
      `${shownUrl(url)} is not the expected file (its SHA-256 differs), so it was discarded. Run again, or check HF_ENDPOINT.`,
    );
  }
  await rename(partial, path);
}
