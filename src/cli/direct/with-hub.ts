import type { Hub } from '../../hub/hub.js';
import { UsageError } from '../../platform/errors.js';
import { hubNotes } from '../hub-notes.js';
import type { GlobalOptions } from '../options.js';
import { openHub } from '../servers.js';
import { terminalQuestions } from '../terminal/index.js';

/** Ctrl-C aborts the signal, and every server is gone when this returns. A second Ctrl-C does not wait. */
export async function interruptibly<T>(hub: Hub, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const interrupt = new AbortController();
  const abort = (): void => (interrupt.signal.aborted ? process.exit(130) : interrupt.abort());
  // Not `once`: while a file is being written, its library kills a process that has no other listener left.
  process.on('SIGINT', abort);
  try {
    return await work(interrupt.signal);
  } finally {
    await hub.close();
    process.off('SIGINT', abort);
  }
}

export async function withHub(
  words: string[],
  options: GlobalOptions,
  work: (hub: Hub, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  // These commands report a failure themselves, as their result or their error.
  const onEvent = hubNotes(options, { failures: false });
  const hub = await openHub(words, options, { ...terminalQuestions(), onEvent });
  await interruptibly(hub, (signal) => work(hub, signal));
}

export interface Addressed {
  /** The SERVER word, or none if `--stdio` stands for it. */
  server: string[];
  subject: string;
  rest: string[];
}

/** Splits `SERVER SUBJECT REST...`. */
export function address(words: string[], { stdio = [] }: GlobalOptions, usage: string): Addressed {
  if (stdio.length > 1) throw new UsageError('This command takes one server, so give --stdio once.');
  const server = words.slice(0, 1 - stdio.length);
  const [subject, ...rest] = words.slice(server.length);
  if (subject === undefined) throw new UsageError(`Usage: tooldock ${usage}`);
  return { server, subject, rest };
}
