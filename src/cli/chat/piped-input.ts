import { fstatSync } from 'node:fs';
import { UsageError } from '../../platform/errors.js';
import type { Face } from './face.js';

const NOTICE_DELAY = 2000;

export interface InputLimits {
  /** Seconds to wait for the first byte. 0 leaves standard input alone. */
  stdinWait?: number;
  maxStdinBytes?: number;
}

export interface PipedInput {
  text: string;
  /** Stops listening. Returns whether input came after the wait had ended, and so was left out. */
  close(): boolean;
}

function decode(bytes: Buffer): string {
  try {
    if (!bytes.includes(0)) return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    // Reported below.
  }
  throw new UsageError('The piped input is not UTF-8 text. Convert it first, for example: iconv -f GB18030 -t UTF-8');
}

/**
 * A pipe that a parent left open looks just like one from a slow program. So silence is waited out for a while, and
 * then reported; a pipe that has said anything is read to its end.
 */
export async function readPipedInput(limits: InputLimits, face: Face, signal: AbortSignal): Promise<PipedInput> {
  const { stdinWait = 10, maxStdinBytes = 4 * 2 ** 20 } = limits;
  if (stdinWait === 0 || fstatSync(0).isCharacterDevice()) return { text: '', close: () => false };
  const { stdin } = process;
  const chunks: Buffer[] = [];
  let size = 0;
  let gaveUp = false;
  const timers: NodeJS.Timeout[] = [];
  try {
    await new Promise<void>((resolve, reject) => {
      const giveUp = (): void => {
        if (size > 0) return;
        gaveUp = true;
        face.tell(`Nothing was piped in for ${stdinWait} s; going on without it (setting: --stdin-wait).`, 'warning');
        resolve();
      };
      timers.push(
        setTimeout(
          () => face.tell('Waiting for piped input to end. If there is none, pass --stdin-wait 0.'),
          NOTICE_DELAY,
        ),
        // Input that is already there is read before the immediate runs, however busy the machine is.
        setTimeout(() => setImmediate(giveUp), Math.min(stdinWait * 1000, 2 ** 31 - 1)),
      );
      signal.addEventListener('abort', () => reject(signal.reason));
      signal.throwIfAborted();
      stdin.on('end', resolve).on('error', reject);
      stdin.on('data', (chunk: Buffer) => {
        size += chunk.length;
        if (size <= maxStdinBytes) chunks.push(chunk);
        else
          reject(new UsageError(`The piped input is larger than ${maxStdinBytes} bytes (setting: --max-stdin-bytes).`));
      });
    });
  } catch (error) {
    stdin.destroy();
    throw error;
  } finally {
    timers.forEach(clearTimeout);
  }
  const close = (): boolean => {
    stdin.destroy();
    return gaveUp && size > 0;
  };
  return { text: decode(Buffer.concat(chunks)), close };
}
