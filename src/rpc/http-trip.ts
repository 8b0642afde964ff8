import type { IncomingMessage } from 'node:http';
import { LocalError, messageOf } from '../platform/errors.js';
import { readEvents, type StreamEvent } from '../platform/event-stream.js';
import { readBody } from '../platform/http.js';
import { parseJson } from '../platform/json.js';
import type { Call } from './call.js';
import type { Caller } from './caller.js';
import { Cancellation } from './cancellation.js';
import { HttpRefusal } from './http-refusal.js';

/** How long a stream may stay open after its answer. One that ends by itself leaves its socket fit for reuse. */
const LINGER = 1000;
const decoder = new TextDecoder();

export const isEventStream = (response: IncomingMessage): boolean =>
  /^\s*text\/event-stream/i.test(response.headers['content-type'] ?? '');

/** The HTTP requests made for one message or one stream. Cancelling it, or settling its call, drops them. */
export class Trip extends Cancellation {
  readonly caller: Caller;
  readonly call: Call | undefined;
  /** Nobody waits for it, so it neither keeps the process alive nor opens a sign-in page. */
  background: boolean;
  /** It is no call, but calls wait for it. */
  opensSession = false;
  /** Where to resume the stream. */
  lastEventId: string | undefined;
  /** The delay before resuming that the server asks for. */
  retry: number | undefined;
  /** Takes the `endpoint` event that opens an HTTP+SSE stream. */
  onEndpoint: ((url: string) => void) | undefined;
  #response: IncomingMessage | undefined;
  #receiving = false;
  #drop: (() => void) | undefined;

  constructor(caller: Caller, call?: Call) {
    super();
    this.caller = caller;
    this.call = call;
    this.background = call?.options.background ?? false;
    if (call) call.onSettled = () => this.#release();
  }

  /** Receives the way to drop the current request. */
  readonly onStart = (drop: () => void): void => {
    this.#drop = drop;
    if (this.cancelled) drop();
  };

  override cancel(reason?: unknown): void {
    super.cancel(reason);
    this.#drop?.();
  }

  /** Hands a successful response's messages to the caller. Rejects with a `network` error if the body breaks off. */
  async read(response: IncomingMessage): Promise<void> {
    const { name: server, limits } = this.caller.setup;
    const maxBytes = limits.maxMessageBytes;
    this.#response = response;
    try {
      if (isEventStream(response)) {
        const onRetry = (delay: number): void => {
          this.retry = delay;
        };
        return await readEvents(response, { maxBytes, onRetry, onEvent: (event) => this.#receiveEvent(event) });
      }
      const text = decoder.decode(await readBody(response, maxBytes));
      if (this.#receive(text) || text === '' || !this.call) return;
      const coding = response.headers['content-encoding'];
      if (coding) throw new SyntaxError(`a body in ${coding}, which was not asked for. Turn its compression off`);
      const type = response.headers['content-type']?.split(';')[0] ?? 'a body';
      throw new SyntaxError(`${type} that is not JSON-RPC. Check the URL`);
    } catch (cause) {
      const details = { server, cause, outcomeUnknown: true };
      if (cause instanceof HttpRefusal) throw cause;
      if (cause instanceof SyntaxError)
        throw new LocalError('bad_response', `${server} sent ${cause.message}.`, details);
      if (cause instanceof LocalError && cause.code === 'limit') {
        const message = `${server} sent a message of more than ${maxBytes} bytes (setting: maxMessageBytes).`;
        throw new LocalError('limit', message, details);
      }
      throw new LocalError('network', `The connection to ${server} broke: ${messageOf(cause)}`, details);
    }
  }

  /** Fails the call, unless it has its answer. With no `error`, the response simply ended without one. */
  finish(error?: unknown): void {
    const { caller, call } = this;
    if (!call || call.settled) return;
    const { name: server } = caller.setup;
    if (error instanceof HttpRefusal && error.answer && error.code !== 'unauthorized' && error.status <= 500) {
      caller.receive({ ...error.answer, id: call.id }, call);
    }
    error ??= new LocalError('network', `${server} ended its response without an answer.`, { outcomeUnknown: true });
    if (error instanceof LocalError && error.outcomeUnknown && call.method === 'tools/call') {
      const message = `The outcome of ${call.label} on ${server} is unknown, so it was not sent again. ${error.message}`;
      caller.fail(call, new LocalError(error.code, message, { server, cause: error, outcomeUnknown: true }));
    } else if (error instanceof LocalError && error.server === undefined) {
      const { code, message, outcomeUnknown, cause } = error;
      caller.fail(call, new LocalError(code, message, { server, outcomeUnknown, cause }));
    } else caller.fail(call, error);
  }

  #receiveEvent({ id, event = 'message', data }: StreamEvent): void {
    if (id !== undefined) this.lastEventId = id || undefined;
    const { name, onOddity } = this.caller.setup;
    if (event === 'endpoint') {
      // Some HTTP+SSE servers open their stream for any method.
      if (this.call && !this.onEndpoint) throw new HttpRefusal(name, 405, 'it opened an HTTP+SSE stream');
      this.onEndpoint?.(data);
    } else if (event === 'message' && data.trim() !== '' && !this.#receive(data)) {
      onOddity('stray-output', 'its event stream holds an event that is not JSON-RPC, which is skipped.');
    }
  }

  /** False if the text is not JSON-RPC. Throws if it is JSON past a limit. */
  #receive(text: string): boolean {
    let value: unknown;
    try {
      value = parseJson(text, this.caller.setup.limits.maxDepth);
    } catch (error) {
      if (/^JSON (is|holds) /.test(messageOf(error))) throw new SyntaxError(`a message whose ${messageOf(error)}`);
      return false;
    }
    this.#receiving = true;
    const understood = this.caller.receive(value, this.call);
    this.#receiving = false;
    return understood;
  }

  #release(): void {
    const response = this.#response;
    if (!this.#receiving || !response) this.cancel();
    else if (!response.complete) {
      response.socket.unref();
      const timer = setTimeout(() => this.cancel(), LINGER).unref();
      response.once('close', () => clearTimeout(timer));
    }
  }
}
