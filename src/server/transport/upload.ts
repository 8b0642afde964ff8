import { SMALL_MESSAGE } from '../../rpc/byte-budget.js';
import type { Dispatcher } from '../../rpc/dispatcher.js';
import { tooLarge } from '../../rpc/envelope.js';
import type { HttpReply } from '../../rpc/http-reply.js';

/** Collects one request's body, and refuses the request as soon as that passes a limit. */
export class Upload {
  readonly #reply: HttpReply;
  readonly #dispatcher: Dispatcher;
  readonly #onBody: (body: Buffer) => void;
  #chunks: Buffer[] | undefined = [];
  #size = 0;
  #counted = 0;

  constructor(reply: HttpReply, dispatcher: Dispatcher, onBody: (body: Buffer) => void) {
    this.#reply = reply;
    this.#dispatcher = dispatcher;
    this.#onBody = onBody;
  }

  /** Returns whether more is wanted. */
  add(chunk: Buffer): boolean {
    if (!this.#chunks) return false;
    const { limits, budget } = this.#dispatcher;
    this.#size += chunk.length;
    if (this.#size > limits.maxMessageBytes) return this.#refuse(413, tooLarge(limits.maxMessageBytes));
    if (this.#size > SMALL_MESSAGE) {
      const busy = budget.refusal(this.#size - this.#counted);
      if (busy) return this.#refuse(503, busy);
      budget.take(this.#size - this.#counted);
      this.#counted = this.#size;
    }
    this.#chunks.push(chunk);
    return true;
  }

  end(): void {
    const chunks = this.#chunks;
    if (!chunks) return;
    this.#reply.countedBytes = this.#counted;
    this.discard();
    this.#onBody(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
  }

  discard(): void {
    this.#dispatcher.budget.release(this.#counted);
    this.#counted = 0;
    this.#chunks = undefined;
  }

  #refuse(status: number, why: Error): false {
    this.discard();
    this.#reply.refuse(status, why);
    return false;
  }
}
