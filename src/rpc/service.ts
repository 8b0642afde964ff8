import type { SharedState } from '../platform/shared-state.js';
import type { JsonSchema, Params, RequestId, Result } from '../protocol/types.js';
import { Cancellation } from './cancellation.js';

/** A request in its 2026-07-28 form, whatever era the caller speaks. */
export interface McpRequest {
  id: RequestId;
  method: string;
  params: Params;
}

/** Who is calling, as far as the transport verified it. */
export interface Identity {
  /** Stable for one credential's owner. Tasks, sessions and request state are bound to it. */
  subject: string;
  scopes: string[];
  /** A JWT's claims, or whatever a custom verifier adds. */
  claims?: Record<string, unknown>;
}

export type Notify = (method: string, params?: Params) => void;

/** A handshake-era client, which unlike a current one can be told things between its requests. */
export interface ClientSession {
  notify: Notify;
}

/** One request's line back to its caller. */
export class Exchange extends Cancellation {
  /** Sends a notification that belongs to this request: progress, a log line, a subscription's news. */
  readonly notify: Notify;
  readonly identity: Identity | undefined;
  /** Reads an HTTP request header by its lower-case name. */
  readonly header: ((name: string) => string | undefined) | undefined;
  /** The same object for every request of one handshake-era client. */
  session: ClientSession | undefined;

  constructor(notify: Notify, identity?: Identity, header?: (name: string) => string | undefined) {
    super();
    this.notify = notify;
    this.identity = identity;
    this.header = header;
  }
}

/** Returns the result, at once if it can, or throws an `McpError`. */
export type Handler = (request: McpRequest, exchange: Exchange) => Result | Promise<Result>;
export type Middleware = (request: McpRequest, exchange: Exchange, next: Handler) => Result | Promise<Result>;

/** A server with no transport: an `McpServer`, a gateway or a recording. */
export interface Service {
  handle: Handler;
  /** Where transports keep what replicas must share. */
  readonly shared?: SharedState;
  /** A tool's input schema, so that HTTP can check mirrored headers. */
  toolSchema?(name: string, identity?: Identity): JsonSchema | undefined;
  /** A handshake-era client has other roots now. */
  onRootsChanged?(session: ClientSession): void;
  /** The transport turned a request away, so `handle` never saw it. `status` is that of HTTP. */
  onRefusal?(status: number, identity: Identity | undefined): void;
}

/** Watches traffic, for recordings and traces. `message` is live: copy it before changing it. */
export type MessageTap = (direction: 'to-server' | 'from-server', message: unknown) => void;
