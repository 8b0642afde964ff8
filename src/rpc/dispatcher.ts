// Runs requests for a transport: one answer each, within the caps, until shutdown.
import { atMost } from '../platform/timers.js';
import { META_SUBSCRIPTION_ID } from '../protocol/constants.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { Params, RequestId, Result, RpcMessage } from '../protocol/types.js';
import { BusyError } from './busy.js';
import { ByteBudget } from './byte-budget.js';
import { errorResponse } from './envelope.js';
import type { ServeLimits } from './serve-limits.js';
import { Exchange, type Identity, type McpRequest, type Service } from './service.js';

/** Where the messages of one request go. */
export interface Outlet {
  /** A message ahead of the response. */
  send(message: RpcMessage): void;
  /** Called once: with the response, or with nothing if none is due. `cause` is what an error was made from. */
  finish(response?: RpcMessage | RpcMessage[], cause?: unknown): void;
  /** Lets go of the connection if the client can come back for the rest. */
  closeStream?(): void;
  /** What the request counts against `maxInFlightBytes` while it runs. */
  readonly countedBytes?: number;
  readonly identity?: Identity;
  readonly header?: (name: string) => string | undefined;
}

/** A request being answered. After its end, whatever the handler still sends or returns is dropped. */
export class ServedCall extends Exchange {
  readonly id: RequestId;
  readonly outlet: Outlet;
  ended = false;
  onEnd: (() => void) | undefined;

  constructor(id: RequestId, outlet: Outlet) {
    super((method, params) => this.#notify(method, params), outlet.identity, outlet.header);
    this.id = id;
    this.outlet = outlet;
  }

  #notify(method: string, params: Params | undefined): void {
    if (!this.ended) this.outlet.send({ jsonrpc: '2.0', method, params });
  }

  #end(response?: RpcMessage, cause?: unknown, cancel = false): void {
    if (this.ended) return;
    this.ended = true;
    // First, so that open questions are withdrawn while the outlet is still there.
    if (cancel) this.cancel();
    this.outlet.finish(response, cause);
    this.onEnd?.();
  }

  /** Frees the connection during a long call. Only a 2025-11-25 HTTP client, which then polls, is affected. */
  closeStream(): void {
    if (!this.ended) this.outlet.closeStream?.();
  }

  succeed(result: Result | undefined): void {
    this.#end({ jsonrpc: '2.0', id: this.id, result: result ?? {} });
  }

  fail(error: unknown): void {
    this.#end(errorResponse(this.id, error), error);
  }

  /** Stops the work. The caller gets `error`, or no answer at all. */
  abandon(error?: McpError): void {
    this.#end(error && errorResponse(this.id, error), error, true);
  }
}

export interface CallHandler {
  handle(request: McpRequest, call: ServedCall): Result | Promise<Result>;
}

export class Dispatcher {
  readonly service: Service;
  readonly limits: ServeLimits;
  readonly budget: ByteBudget;
  /** Set to refuse new requests. */
  closed = false;
  readonly #running = new Set<ServedCall>();
  readonly #listening = new Set<ServedCall>();
  #onIdle: (() => void) | undefined;

  constructor(service: Service, limits: ServeLimits) {
    this.service = service;
    this.limits = limits;
    this.budget = new ByteBudget(limits);
  }

  get inFlight(): number {
    return this.#running.size;
  }

  /** Returns the call if it is still running. While it is, `byId` holds it too. */
  run(
    handler: CallHandler,
    request: McpRequest,
    outlet: Outlet,
    byId?: Map<RequestId, ServedCall>,
  ): ServedCall | undefined {
    const call = new ServedCall(request.id, outlet);
    const group = request.method === 'subscriptions/listen' ? this.#listening : this.#running;
    try {
      this.#admit(group, outlet);
      const result = handler.handle(request, call);
      if (result instanceof Promise) return this.#track(call, result, group, byId);
      call.succeed(result);
    } catch (error) {
      call.fail(error);
    }
    return undefined;
  }

  #admit(group: Set<ServedCall>, { identity }: Outlet): void {
    const setting = group === this.#running ? 'maxInFlight' : 'maxSubscriptions';
    if (!this.closed && group.size < this.limits[setting]) return;
    this.service.onRefusal?.(503, identity);
    const why = this.closed ? 'is shutting down' : `is busy with ${group.size} requests (setting: ${setting})`;
    throw new BusyError(503, `The server ${why}`);
  }

  #track(
    call: ServedCall,
    result: Promise<Result>,
    group: Set<ServedCall>,
    byId: Map<RequestId, ServedCall> | undefined,
  ): ServedCall {
    const { countedBytes = 0 } = call.outlet;
    this.budget.take(countedBytes);
    group.add(call);
    byId?.set(call.id, call);
    call.onEnd = () => {
      this.budget.release(countedBytes);
      group.delete(call);
      if (byId?.get(call.id) === call) byId.delete(call.id);
      if (this.#running.size === 0) this.#onIdle?.();
    };
    result.then(
      (value) => call.succeed(value),
      (error) => call.fail(error),
    );
    return call;
  }

  /** Lets running requests finish, fails those that take too long, ends subscriptions, and closes. */
  async drain(deadline = Date.now() + this.limits.drainTimeout): Promise<void> {
    const { drainTimeout } = this.limits;
    if (this.#running.size > 0) {
      const idle = new Promise<void>((resolve) => {
        this.#onIdle = resolve;
      });
      await atMost(deadline - Date.now(), idle);
    }
    const reason = `The server shut down after waiting ${drainTimeout} ms for this request (setting: drainTimeout)`;
    for (const call of this.#listening) {
      call.succeed({ resultType: 'complete', _meta: { [META_SUBSCRIPTION_ID]: call.id } });
      call.cancel();
    }
    this.abandonAll(new McpError(ErrorCode.InternalError, reason));
  }

  abandonAll(error?: McpError): void {
    this.closed = true;
    for (const call of [...this.#running, ...this.#listening]) call.abandon(error);
  }
}
