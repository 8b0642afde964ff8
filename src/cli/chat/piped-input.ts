import { fstatSync } from 'node:fs';
import { UsageError } from '../../platform/errors.js';
import { timerDelay } from '../../platform/timers.js';
import type { Face } from './face.js';
import type { ChatOptions } from './options.js';

const NOTICE_DELAY = 2000;
const DEFAULT_WAIT_SECONDS = 10;
const DEFAULT_MAX_BYTES = 4 * 2 ** 20;

export interface PipedInput {
  text: string;
  /** Stops listening. Returns whether input came after the wait had ended, and so was left out. */
  close(): boolean;
}

const tooLarge = (what: string, limit: number): UsageError =>
  new UsageError(`${what} is larger than ${limit} bytes (setting: --max-stdin-bytes).`);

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
export async function readPipedInput(options: ChatOptions, face: Face, signal: AbortSignal): Promise<PipedInput> {
  const { stdinWait = DEFAULT_WAIT_SECONDS, maxStdinBytes = DEFAULT_MAX_BYTES } = options;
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
        setTimeout(() => setImmediate(giveUp), timerDelay(stdinWait * 1000)),
      );
      signal.addEventListener('abort', () => reject(signal.reason));
      signal.throwIfAborted();
      stdin.on('end', resolve).on('error', reject);
      stdin.on('data', (chunk: Buffer) => {
        size += chunk.length;
        if (size <= maxStdinBytes) chunks.push(chunk);
        else reject(tooLarge('The piped input', maxStdinBytes));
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

/** Standard input a line at a time, read no faster than it is used. */
export async function* pipedLines({ maxStdinBytes = DEFAULT_MAX_BYTES }: ChatOptions): AsyncGenerator<string> {
  let rest = Buffer.alloc(0);
  const linesIn = (bytes: Buffer): string[] => decode(bytes).split('\r');
  const check = (size: number): void => {
    if (size > maxStdinBytes) throw tooLarge('A piped line', maxStdinBytes);
  };
  for await (const chunk of process.stdin) {
    rest = Buffer.concat([rest, chunk]);
    for (let end = rest.indexOf('\n'); end !== -1; end = rest.indexOf('\n')) {
      check(end);
      yield* linesIn(rest.subarray(0, end));
      rest = rest.subarray(end + 1);
    }
    check(rest.length);
  }
  yield* linesIn(rest);
}
