// The answer to one HTTP request, whole or as an event stream, for node:http and fetch alike.
import { atMost } from '../platform/timers.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { RequestId, RpcMessage } from '../protocol/types.js';
import { BusyError } from './busy.js';
import type { Dispatcher, Outlet } from './dispatcher.js';
import { encodeMessage, errorResponse, isChatter } from './envelope.js';
import type { ServeLimits } from './serve-limits.js';
import type { Identity, MessageTap, Service } from './service.js';

export type HeaderMap = Record<string, string>;

const TICK = 1000;
const STREAM_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};
const MODERN_STATUS: Record<number, number | undefined> = {
  [ErrorCode.MethodNotFound]: 404,
  [ErrorCode.HeaderMismatch]: 400,
  [ErrorCode.MissingClientCapability]: 400,
  [ErrorCode.UnsupportedProtocolVersion]: 400,
};

/** The replies of one endpoint that are waiting, streaming or still being sent. One timer serves them all. */
export class OpenReplies {
  readonly service: Service;
  readonly limits: ServeLimits;
  /** Asks clients to take their next request elsewhere. */
  closing = false;
  readonly #tap: MessageTap | undefined;
  readonly #open = new Set<HttpReply>();
  #ticker: NodeJS.Timeout | undefined;
  #onEmpty: (() => void) | undefined;

  constructor({ service, limits }: Dispatcher, tap: MessageTap | undefined) {
    this.service = service;
    this.limits = limits;
    this.#tap = tap;
  }

  get streams(): number {
    let count = 0;
    for (const reply of this.#open) if (reply.state === 'streaming') count++;
    return count;
  }

  encode(message: RpcMessage | RpcMessage[]): string {
    this.#tap?.('from-server', message);
    return encodeMessage(message);
  }

  /** One server-sent event. */
  frame(message: RpcMessage | RpcMessage[]): string {
    return `event: message\ndata: ${this.encode(message)}\n\n`;
  }

  add(reply: HttpReply): void {
    this.#open.add(reply);
    if (this.#ticker) return;
    const period = Math.min(TICK, this.limits.keepAliveInterval);
    this.#ticker = setInterval(() => {
      for (const open of this.#open) open.tick(period);
      if (this.#open.size > 0) return;
      clearInterval(this.#ticker);
      this.#ticker = undefined;
    }, period).unref();
  }

  delete(reply: HttpReply): void {
    this.#open.delete(reply);
    if (this.#open.size === 0) this.#onEmpty?.();
  }

  /** Ends every stream, and gives slow readers until `deadline` to take what is left. */
  async close(deadline: number): Promise<void> {
    for (const reply of this.#open) reply.endStream();
    if (this.#open.size === 0) return;
    const empty = new Promise<void>((resolve) => {
      this.#onEmpty = resolve;
    });
    await atMost(Math.max(TICK, deadline - Date.now()), empty);
    for (const reply of this.#open) reply.drop();
  }
}

/** As an `Outlet`, it answers by the rules of 2026-07-28. */
export abstract class HttpReply implements Outlet {
  readonly replies: OpenReplies;
  readonly method: string;
  /** Path and query. */
  readonly target: string;
  readonly header: (name: string) => string | undefined;
  identity: Identity | undefined;
  countedBytes = 0;
  state: 'waiting' | 'streaming' | 'done' = 'waiting';
  /** Runs once when a held reply is over, whichever side ended it. */
  onClose: (() => void) | undefined;
  /** Runs in place of a plain upgrade to a stream, once the answer has kept the client waiting. */
  onSlow: (() => void) | undefined;
  #extraHeaders: HeaderMap | undefined;
  #held = false;
  #quiet = 0;
  #overflow = 0;

  constructor(replies: OpenReplies, method: string, target: string, header: (name: string) => string | undefined) {
    this.replies = replies;
    this.method = method;
    this.target = target;
    this.header = header;
  }

  protected abstract writeWhole(status: number, headers: HeaderMap, body: string | undefined): void;
  protected abstract writeHead(headers: HeaderMap): void;
  protected abstract write(text: string): void;
  protected abstract end(): void;
  protected abstract destroy(): void;
  /** Arranges for `closed` to be called, at once if the client has left already. */
  protected abstract watch(): void;
  /** Written, but not yet taken by the client. */
  protected abstract get buffered(): number;

  get congested(): boolean {
    return this.buffered > this.replies.limits.maxBufferedBytes;
  }

  /** False for a client that reads only plain JSON. */
  get acceptsStream(): boolean {
    return /text\/event-stream|\*\/\*/i.test(this.header('accept') ?? '*/*');
  }

  /** Whether this is a stream to listen on, rather than the answer to a call. */
  protected get endless(): boolean {
    return this.method === 'GET' || this.header('mcp-method') === 'subscriptions/listen';
  }

  setHeader(name: string, value: string): void {
    this.#extraHeaders ??= {};
    this.#extraHeaders[name] = value;
  }

  /** Keeps track of a reply that outlasts this tick. */
  hold(onClose?: () => void): void {
    if (onClose) this.onClose = onClose;
    if (this.#held) return;
    this.#held = true;
    this.replies.add(this);
    this.watch();
  }

  protected closed(): void {
    this.state = 'done';
    this.replies.delete(this);
    const { onClose } = this;
    this.onClose = undefined;
    onClose?.();
  }

  respond(status: number, body?: string, contentType = 'application/json'): void {
    if (this.state !== 'waiting') return;
    this.state = 'done';
    const headers: HeaderMap = body === undefined ? {} : { 'content-type': contentType };
    this.writeWhole(status, this.#extraHeaders ? Object.assign(headers, this.#extraHeaders) : headers, body);
  }

  /** Sends a whole response. A `BusyError` as its cause brings its own status. */
  answer(status: number, response: RpcMessage | RpcMessage[], cause?: unknown): void {
    if (cause instanceof BusyError) this.setHeader('retry-after', String(cause.retryAfterSeconds));
    this.respond(cause instanceof BusyError ? cause.status : status, this.replies.encode(response));
  }

  refuse(status: number, why: unknown, id: RequestId | null = null): void {
    const error = typeof why === 'string' ? new McpError(ErrorCode.InvalidRequest, why) : why;
    if (this.state === 'waiting')
      this.replies.service.onRefusal?.(error instanceof BusyError ? error.status : status, this.identity);
    this.answer(status, errorResponse(id, error), error);
  }

  openStream(): void {
    if (this.state !== 'waiting') return;
    this.state = 'streaming';
    this.writeHead({ ...STREAM_HEADERS, ...this.#extraHeaders });
    this.hold();
  }

  /**
   * Writes to the stream. A reader who is far behind first loses progress and log lines, and then the connection.
   * Results are exempt, since there are only as many as requests were let in.
   */
  push(frame: string, message?: RpcMessage | RpcMessage[]): void {
    if (this.state !== 'streaming') return;
    this.#quiet = 0;
    if (!this.congested) this.#overflow = 0;
    else if (!Array.isArray(message) && !message?.result) {
      if (message && isChatter(message)) return;
      this.#overflow += frame.length;
    }
    if (this.#overflow > this.replies.limits.maxBufferedBytes) this.drop();
    else this.write(frame);
  }

  endStream(): void {
    if (this.state !== 'streaming') return;
    this.state = 'done';
    this.end();
  }

  drop(): void {
    this.destroy();
    this.closed();
  }

  tick(elapsed: number): void {
    const expiry = this.identity?.claims?.exp;
    // A listening stream must not outlive its token. A call that was let in may finish.
    const expired = typeof expiry === 'number' && expiry * 1000 < Date.now();
    if (expired && this.endless) this.endStream();
    this.#quiet += elapsed;
    if (this.state === 'waiting' && this.onSlow) {
      if (this.#quiet > elapsed && this.acceptsStream) this.onSlow();
    } else if (this.#quiet >= this.replies.limits.keepAliveInterval && this.acceptsStream) {
      this.openStream();
      this.push(': keep-alive\n\n');
    }
  }

  send(message: RpcMessage): void {
    if (this.state === 'waiting' && isChatter(message) && !this.acceptsStream) return;
    const frame = this.replies.frame(message);
    this.openStream();
    this.push(frame, message);
  }

  finish(response?: RpcMessage | RpcMessage[], cause?: unknown): void {
    if (this.state === 'streaming') {
      if (response) this.write(this.replies.frame(response));
      this.endStream();
    } else if (!response) this.respond(202);
    else this.answer((cause instanceof McpError && MODERN_STATUS[cause.code]) || 200, response, cause);
  }
}
