import type { Part } from '../../models/types.js';
import { LocalError, UsageError } from '../../platform/errors.js';
import { UnknownServerError } from '../server-words.js';
import { chooseServers } from '../servers.js';
import { openFace } from './face.js';
import type { ChatOptions } from './options.js';
import { type PipedInput, readPipedInput } from './piped-input.js';
import { Session } from './session.js';

async function serversOrHint(words: string[], options: ChatOptions): ReturnType<typeof chooseServers> {
  try {
    return await chooseServers(words, options);
  } catch (error) {
    if (!(error instanceof UnknownServerError) || words.length === 1) throw error;
    throw new UsageError(`${error.message} If these words are part of the question, put it in quotes.`);
  }
}

export async function ask(question: string, words: string[], options: ChatOptions): Promise<void> {
  if (!question.trim()) throw new UsageError('The question is empty. Usage: tooldock ask QUESTION [SERVER...]');
  const servers = await serversOrHint(words, options);
  const face = await openFace(process.stderr, options.json);
  const interrupt = new AbortController();
  const { signal } = interrupt;
  const abort = (): void => interrupt.abort();
  process.on('SIGINT', abort);
  if (face.terminal) face.terminal.onInterrupt = abort;

  let session: Session | undefined;
  let piped: PipedInput | undefined;
  try {
    // First, since the program that writes to the pipe may be using the terminal too.
    piped = await readPipedInput(options, face, signal);
    session = await Session.open(servers, options, face, signal);
    const { hub } = session;
    await session.startServers(signal);
    if (servers.named && hub.status().every(({ state, listed }) => state === 'failed' && !listed)) {
      throw new LocalError('start_failed', 'No server that you named could start, so the question was not asked.');
    }
    const input: Part[] = [{ type: 'text', text: question }];
    if (piped.text.trim()) input.push({ type: 'text', text: `<stdin>\n${piped.text}\n</stdin>` });
    if (question.includes('@'))
      input.push(...(await (await import('./mentions.js')).readMentions(hub, question, face, signal)));
    if (!(await session.turn(input, signal))) process.exitCode = 1;
  } finally {
    if (piped?.close()) {
      face.tell(
        'Piped input came too late, and the model did not see it. Ask again with a longer --stdin-wait.',
        'error',
      );
      process.exitCode = 1;
    }
    face.close();
    await session?.close();
    process.off('SIGINT', abort);
  }
}
