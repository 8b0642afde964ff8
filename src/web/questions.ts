// Whatever waits for the user: approvals, servers' questions and sign-ins. Any open page may answer.
import type { InputContext } from '../client/options.js';
import type { Secrets } from '../inspect/secrets.js';
import { unlessAborted } from '../platform/abort.js';
import { UsageError } from '../platform/errors.js';
import type { ElicitRequestParams, ElicitResult } from '../protocol/types.js';
import type { Board } from './board.js';
import { unmaskForm } from './unmask.js';
import type { OpenQuestion, Question } from './views.js';

export class Questions {
  readonly #board: Board;
  readonly #secrets: Secrets;
  readonly #open = new Map<string, { question: OpenQuestion; resolve(answer: unknown): void }>();

  constructor(board: Board, secrets: Secrets) {
    this.#board = board;
    this.#secrets = secrets;
  }

  /** The caller masks what the question shows. If `read` refuses an answer, the question stays open. */
  async ask<Answer>(
    question: Question,
    signal: AbortSignal,
    read = (answer: Answer): Answer => answer,
  ): Promise<Answer> {
    const id = crypto.randomUUID();
    const answered = new Promise<Answer>((resolve) =>
      this.#open.set(id, { question: { ...question, id }, resolve: (answer) => resolve(read(answer as Answer)) }),
    );
    this.#post();
    try {
      return await unlessAborted(answered, signal);
    } finally {
      this.#open.delete(id);
      this.#post();
    }
  }

  answer(id: string, answer: unknown): void {
    const open = this.#open.get(id);
    if (!open) throw new UsageError('This question is no longer open.');
    open.resolve(answer);
  }

  async elicit(request: ElicitRequestParams, { server, signal }: InputContext): Promise<ElicitResult> {
    const message = this.#secrets.mask(String(request.message ?? ''), server);
    if (request.mode !== 'url') {
      const schema = this.#secrets.mask(request.requestedSchema ?? {});
      return this.ask<ElicitResult>({ kind: 'form', server, message, schema }, signal, ({ action, content }) => {
        const real = content && unmaskForm(content, request.requestedSchema?.properties, this.#secrets);
        return { action, ...(real && { content: real as ElicitResult['content'] }) };
      });
    }
    // The client lets only safe addresses through. This one is not masked, since it has to work.
    return this.ask({ kind: 'page', server, message, url: new URL(request.url).href }, signal);
  }

  async signIn(page: URL, { server, signal }: InputContext): Promise<void> {
    const { action } = await this.ask<ElicitResult>({ kind: 'page', server, url: page.href }, signal);
    if (action === 'accept') return;
    throw new Error(`You did not sign in to ${server}. Restart it to try again, or run: tooldock login ${server}`);
  }

  #post(): void {
    this.#board.post('questions', () => [...this.#open.values()].map(({ question }) => question));
  }
}
