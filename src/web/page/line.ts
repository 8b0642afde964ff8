// The one connection that a tab keeps open. It brings the state, and the replies to slow actions.
import type { LineReply } from '../lines.js';
import type { Outcome } from '../outcome.js';
import { type CallOptions, ended, post, resultOf } from './wire.js';

interface Waiting {
  onUpdate?(update: unknown): void;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

export class Line {
  readonly #name = crypto.randomUUID();
  readonly #waiting = new Map<number, Waiting>();
  readonly #release = new AbortController();
  #calls = 0;

  /** Returns once the tab is hidden and waits for nothing, since all tabs share the browser's six connections. */
  async watch(onParts: (parts: object) => void): Promise<void> {
    const { signal } = this.#release;
    const onUpdate = (update: { reply?: LineReply }): void =>
      update.reply ? this.#receive(update.reply) : onParts(update);
    document.addEventListener('visibilitychange', () => this.#releaseIfIdle(), { signal });
    try {
      await post('watch', { line: this.#name }, { onUpdate, signal });
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      this.#release.abort();
      for (const { reject } of this.#waiting.values()) reject(ended());
    }
  }

  async call(name: string, input: object, { signal, onUpdate }: CallOptions<unknown>): Promise<unknown> {
    const ticket = { line: this.#name, call: ++this.#calls };
    const outcome = new Promise<Outcome>((resolve, reject) => {
      this.#waiting.set(ticket.call, { onUpdate, resolve, reject });
      const begun = post('begin', { ...ticket, name, input });
      begun.catch(reject);
      signal?.addEventListener('abort', () => {
        reject(signal.reason);
        // If this fails, the line is gone, and its calls with it.
        if (this.#waiting.has(ticket.call)) begun.then(() => post('cancel', ticket)).catch(() => {});
      });
    });
    try {
      return resultOf(await outcome);
    } finally {
      this.#waiting.delete(ticket.call);
      this.#releaseIfIdle();
    }
  }

  #receive(reply: LineReply): void {
    const waiting = this.#waiting.get(reply.call);
    if ('update' in reply) waiting?.onUpdate?.(reply.update);
    else waiting?.resolve(reply);
  }

  #releaseIfIdle(): void {
    if (document.hidden && this.#waiting.size === 0) this.#release.abort();
  }
}
