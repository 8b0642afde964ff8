import { EventEmitter, on } from 'node:events';
import { ModelError } from '../errors.js';
import type { AssistantMessage, Model, ModelEvent, ModelRequest } from '../types.js';
import type { Engine, Tally } from './engine.js';
import { freeReply } from './free-reply.js';
import { guidedReply } from './guided-reply.js';
import { toToolCall } from './transcript.js';

export class LocalModel implements Model {
  readonly id: string;
  readonly contextWindow: number;
  readonly #engine: Engine;
  readonly #closing = new AbortController();
  #notice: string | undefined;
  /** Settles when every request so far has ended. */
  #idle: Promise<unknown> = Promise.resolve();

  /** `notice` is given as a warning with the first reply. */
  constructor(id: string, engine: Engine, notice?: string) {
    this.id = id;
    this.contextWindow = engine.contextSize;
    this.#engine = engine;
    this.#notice = notice;
  }

  /**
   * Requests take turns, since the model has one context. A reply is written at the model's pace and not the reader's,
   * so a reader that walks away holds nobody up.
   */
  async *stream(request: ModelRequest): AsyncGenerator<ModelEvent> {
    const left = new AbortController();
    const signal = AbortSignal.any([left.signal, this.#closing.signal, ...(request.signal ? [request.signal] : [])]);
    signal.throwIfAborted();
    const replies = new EventEmitter();
    const events = on(replies, 'event', { signal }) as AsyncIterable<[ModelEvent]>;
    this.#idle = this.#idle
      .then(() => this.#reply({ ...request, signal }, (event) => replies.emit('event', event)))
      .catch((error: unknown) => signal.aborted || replies.emit('error', error));
    try {
      for await (const [event] of events) {
        signal.throwIfAborted();
        yield event;
        if (event.type === 'finish') return;
      }
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      left.abort();
    }
  }

  async #reply(request: ModelRequest, emit: (event: ModelEvent) => void): Promise<void> {
    request.signal?.throwIfAborted();
    if (this.#notice) emit({ type: 'warning', message: this.#notice });
    this.#notice = undefined;

    const tally: Tally = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, cutOff: false };
    const write = this.#engine.knowsToolCalls || request.tools.length === 0 ? freeReply : guidedReply;
    const reply = write(this.#engine, request, tally);
    const message: AssistantMessage = { role: 'assistant', text: '', toolCalls: [] };
    let step = await reply.next();
    for (; !step.done; step = await reply.next()) {
      message[step.value.type] = (message[step.value.type] ?? '') + step.value.text;
      emit(step.value);
    }
    const { cutOff, ...usage } = tally;
    if (!cutOff) message.toolCalls = step.value.map(toToolCall);
    const reason = cutOff ? 'length' : message.toolCalls.length > 0 ? 'tool-calls' : 'stop';
    emit({ type: 'finish', message, reason, usage });
  }

  async close(): Promise<void> {
    this.#closing.abort(new ModelError('unavailable', `The model ${this.id} is closed.`));
    await this.#idle;
    await this.#engine.close();
  }
}
