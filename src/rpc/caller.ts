// The calling side of JSON-RPC: ids, time limits, progress and cancellation, over any wire.
import { LocalError, messageOf } from '../platform/errors.js';
import { isObject, parseJson, stringifyJson } from '../platform/json.js';
import type { ConnectionLimits } from '../platform/targets.js';
import { META_SUBSCRIPTION_ID } from '../protocol/constants.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type {
  ClientCapabilities,
  Implementation,
  LoggingLevel,
  Meta,
  Params,
  Progress,
  Result,
  RpcMessage,
} from '../protocol/types.js';
import { Call } from './call.js';
import { CallsInFlight } from './calls-in-flight.js';
import type { InputHandler, LogMessage, Oddity, Referee, RequestOptions, ServerDescription } from './connection.js';
import type { MessageTap, Notify } from './service.js';

/** These mean something only to the subscription or task that they are for. */
const FOLLOWED = /^notifications\/(tools|prompts|resources|subscriptions|tasks)(\/|$)/;

/** Moves text to one server. It hands what comes back to `receive`, and failures to `fail` or `end`. */
export interface Wire {
  readonly transport: ServerDescription['transport'];
  /** `call` is given for a request. */
  send(text: string, call?: Call): void;
  /** Replaces the `notifications/cancelled` that is sent for a call that was given up. */
  cancel?(call: Call): void;
  close(): Promise<void>;
}

/** The client's side of one connection, with all defaults filled in. */
export interface CallerSetup {
  name: string;
  limits: Required<ConnectionLimits>;
  clientInfo: Implementation;
  capabilities: ClientCapabilities;
  logLevel?: LoggingLevel;
  onInput: InputHandler;
  /** Takes the server's credentials out of what it says. */
  mask<T>(value: T): T;
  onLog?(message: LogMessage): void;
  onNotification?: Notify;
  onOddity(kind: Oddity['kind'], message: string): void;
  onMessage?: MessageTap;
}

export class Caller {
  readonly setup: CallerSetup;
  readonly wire: Wire;
  readonly closed: Promise<Error | undefined>;
  /** Gets what the server sends of its own accord. `call` is the request that it came with, if that is known. */
  onUnsolicited: ((message: RpcMessage, call: Call | undefined) => void) | undefined;
  referee: Referee | undefined;
  readonly #calls = new CallsInFlight((call) => this.#timeOut(call));
  #nextId = 1;
  #meta: Meta = {};
  #metaFields = '';
  #ended: LocalError | undefined;
  #resolveClosed!: (cause: Error | undefined) => void;

  constructor(wire: Wire, setup: CallerSetup) {
    this.wire = wire;
    this.setup = setup;
    this.closed = new Promise((resolve) => {
      this.#resolveClosed = resolve;
    });
  }

  /** What every request carries in `_meta`. It is serialised once, being longer than most requests. */
  setMeta(meta: Meta): void {
    this.#meta = meta;
    const fields = stringifyJson(meta).slice(1, -1);
    this.#metaFields = fields && `${fields},`;
  }

  request(method: string, params: Params, options: RequestOptions): Promise<Result> {
    return new Promise((resolve, reject) => {
      const { signal, cancellation } = options;
      if (this.#ended) throw this.#ended;
      if (cancellation?.cancelled) throw cancellation.reason;
      signal?.throwIfAborted();

      const call = new Call(this.#nextId++, method, params, options, this.setup.limits, resolve, reject);
      const text = this.#serialise(call);
      this.#calls.add(call);
      this.referee ??= options.referee;
      if (signal) {
        call.onAbort = () => this.abandon(call, signal.reason);
        signal.addEventListener('abort', call.onAbort);
      }
      cancellation?.onCancel((reason) => this.abandon(call, reason));
      this.setup.onMessage?.('to-server', parseJson(text, Infinity));
      this.wire.send(text, call);
    });
  }

  /** Sends a notification or a response. */
  send(message: RpcMessage): void {
    if (this.#ended) return;
    this.setup.onMessage?.('to-server', message);
    this.wire.send(stringifyJson(message));
  }

  /** Takes a parsed message or batch. `via` is the call on whose own stream it came. False if it is not JSON-RPC. */
  receive(value: unknown, via?: Call): boolean {
    if (Array.isArray(value)) return value.length > 0 && value.map((item) => this.receive(item, via)).every(Boolean);
    if (!isObject(value)) return false;
    const message = value as unknown as RpcMessage;
    const answers = message.result !== undefined || message.error !== undefined;
    if (message.jsonrpc !== '2.0' && !(answers && this.#calls.get(message.id))) return false;
    this.setup.onMessage?.('from-server', message);
    if (typeof message.method === 'string') this.#receiveFromServer(message, via);
    else this.#receiveResponse(message, via);
    return true;
  }

  /** The call with this id; or, given none, the only call in flight. */
  find(id?: unknown): Call | undefined {
    return id === undefined || id === null ? this.#calls.sole() : this.#calls.get(id);
  }

  /** Stops the idle limit of a call, or of all calls, until the returned function runs. */
  hold(call: Call | undefined): () => void {
    const held = call ? [call] : this.#calls.all();
    for (const each of held) each.holds++;
    return () => {
      for (const each of held) {
        each.holds--;
        each.lastActivity = performance.now();
        if (!each.settled) this.#calls.watch(each.deadline);
      }
    };
  }

  /** Hands on a log line, or a notification that MCP does not route. `via` is the call on whose stream it came. */
  notify(method: string, params: Params, via: Call | undefined): void {
    if (FOLLOWED.test(method)) return;
    const call = via ?? (this.referee ? undefined : this.#calls.sole());
    if (call?.options.onNotification) this.#deliver(call, method, params);
    else if (!this.referee) this.setup.onNotification?.(method, params);
    else if (!call) this.referee.onNotification(method, params);
  }

  fail(call: Call, error: unknown): void {
    if (this.#settle(call)) call.reject(error);
  }

  /** Fails a call and tells the server to stop working on it. */
  abandon(call: Call, reason: unknown): void {
    if (call.settled) return;
    this.referee?.onAbandoned(call.id, call.options);
    this.fail(call, reason);
    if (this.wire.cancel) this.wire.cancel(call);
    else {
      const params = { requestId: call.id, reason: messageOf(reason) };
      this.send({ jsonrpc: '2.0', method: 'notifications/cancelled', params });
    }
  }

  /** The wire is gone: because of `cause`, or because we closed it. */
  end(cause?: LocalError): void {
    if (this.#ended) return;
    const { name } = this.setup;
    this.#ended = cause ?? new LocalError('closed', `The connection to ${name} is closed.`, { server: name });
    for (const call of this.#calls.all()) {
      const message = `${call.label} was in flight, so its outcome is unknown. ${this.#ended.message}`;
      this.fail(call, new LocalError('closed', message, { server: name, outcomeUnknown: true, cause }));
    }
    this.#calls.stopWatching();
    this.#resolveClosed(cause);
  }

  close(): Promise<void> {
    this.end();
    return this.wire.close();
  }

  /** Every request asks for progress, since progress is what extends its time limit. */
  #serialise({ id, method, params }: Call): string {
    const head = `{"jsonrpc":"2.0","id":${id},"method":${JSON.stringify(method)},"params":`;
    if (params._meta !== undefined) {
      return `${head}${stringifyJson({ ...params, _meta: { ...this.#meta, ...params._meta, progressToken: id } })}}`;
    }
    const fields = stringifyJson(params).slice(1, -1);
    return `${head}{${fields}${fields && ','}"_meta":{${this.#metaFields}"progressToken":${id}}}}`;
  }

  #settle(call: Call): boolean {
    if (call.settled) return false;
    call.settled = true;
    this.#calls.delete(call);
    if (call.onAbort) call.options.signal?.removeEventListener('abort', call.onAbort);
    call.onSettled?.();
    return true;
  }

  #timeOut(call: Call): void {
    const { name } = this.setup;
    const limit =
      performance.now() >= call.started + call.maxTotalTimeout
        ? `did not finish ${call.label} in ${call.maxTotalTimeout / 1000} s (setting: maxTotalTimeout)`
        : `sent no answer or progress for ${call.label} in ${call.timeout / 1000} s (setting: timeout)`;
    const message = `${name} ${limit}. It was cancelled, and its outcome is unknown.`;
    this.abandon(call, new LocalError('timeout', message, { server: name, outcomeUnknown: true }));
  }

  #receiveResponse({ id, result, error }: RpcMessage, via: Call | undefined): void {
    // An error with no id is about a request that the server could not read.
    const call = this.#calls.get(id) ?? (error && (id ?? null) === null ? (via ?? this.#calls.sole()) : undefined);
    if (!call) {
      this.referee?.onLateAnswer(Number(id));
      return;
    }
    const { name } = this.setup;
    if (error) {
      const code = typeof error.code === 'number' ? error.code : ErrorCode.InternalError;
      const reason = typeof error.message === 'string' ? error.message : stringifyJson(error);
      this.fail(call, new McpError(code, reason, error.data ?? undefined, name));
    } else if (isObject(result)) {
      this.#settle(call);
      call.resolve(result);
    } else {
      const message = `${name} answered ${call.label} with neither a result object nor an error.`;
      this.fail(call, new LocalError('bad_response', message, { server: name, outcomeUnknown: true }));
    }
  }

  #receiveFromServer(message: RpcMessage, via: Call | undefined): void {
    const method = message.method as string;
    const params: Params = isObject(message.params) ? message.params : {};
    if (method === 'notifications/progress') this.#receiveProgress(params);
    else if (method === 'notifications/message') {
      const line = { ...params, logger: this.setup.mask(params.logger), data: this.setup.mask(params.data) };
      this.setup.onLog?.(line as LogMessage);
      this.notify(method, line, via);
    } else if (this.onUnsolicited) this.onUnsolicited(message, via);
    else if (method === 'notifications/cancelled') {
      // One of the two ways in which a server may end a subscription.
      const call = this.#calls.get(params.requestId);
      if (call?.method === 'subscriptions/listen' && this.#settle(call)) call.resolve({});
    } else if (message.id !== undefined) {
      const error = { code: ErrorCode.MethodNotFound, message: `Method not found: ${method}` };
      this.send({ jsonrpc: '2.0', id: message.id, error });
    } else {
      const subscription = params._meta?.[META_SUBSCRIPTION_ID];
      const call = this.#calls.get(subscription) ?? via;
      if (call && (subscription !== undefined || FOLLOWED.test(method))) this.#deliver(call, method, params);
      else if (subscription === undefined) this.notify(method, params, via);
    }
  }

  #receiveProgress({ progressToken, ...progress }: Params): void {
    const call = this.#calls.get(progressToken);
    if (!call || (typeof progress.progress !== 'number' && typeof progress.progress !== 'bigint')) return;
    call.lastActivity = performance.now();
    if (call.options.onprogress) this.#guard(call, () => call.options.onprogress?.(withoutNulls(progress) as Progress));
  }

  #deliver(call: Call, method: string, params: Params): void {
    this.#guard(call, () => call.options.onNotification?.(method, params));
  }

  /** A listener that throws fails its own call, not the connection. */
  #guard(call: Call, listener: () => void): void {
    try {
      listener();
    } catch (error) {
      this.abandon(call, error);
    }
  }
}

function withoutNulls(fields: Params): Params {
  for (const key in fields) if (fields[key] === null) delete fields[key];
  return fields;
}
