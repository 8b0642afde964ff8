import type { IncomingMessage, ServerResponse } from 'node:http';
import type { ServeLimits } from '../../rpc/serve-limits.js';
import type { Identity, MessageTap } from '../../rpc/service.js';

export interface JwtOptions {
  issuer: string;
  /** This server's name in a token's `aud`, usually its public URL. */
  audience: string | string[];
  /** Found through the issuer's metadata if neither this nor `key` is given. */
  jwksUrl?: string;
  /** A public key in PEM form, or a shared secret as bytes. */
  key?: string | Uint8Array;
}

/** A bearer token is tried against `tokens`, then `jwt`, then `verify`. */
export interface AuthOptions {
  /** Fixed tokens by name. The name becomes the identity's `subject`. */
  tokens?: Record<string, string | { token: string; scopes?: string[] }>;
  jwt?: JwtOptions;
  /** Returns nothing to refuse the token. An exception means that it could not be checked. */
  verify?(token: string): Identity | undefined | Promise<Identity | undefined>;
  /** Every caller needs all of these. */
  scopes?: string[];
  /** Where clients sign in, for the protected-resource metadata. Default: the JWT issuer. */
  authorizationServers?: string[];
  /** This server's public URL. Default: the JWT audience if that is a URL, else the URL that was asked for. */
  resource?: string;
}

export interface GuardOptions {
  /** Host names besides loopback: `mcp.example.com`, `*.example.com`, or `*` for any. */
  allowedHosts?: string[];
  /** Origins of web pages that may call, such as `https://app.example.com`, or `*` for any. They get CORS headers. */
  allowedOrigins?: string[];
}

export interface ServingStats {
  inFlight: number;
  /** Handshake-era HTTP sessions held by this process. */
  sessions: number;
  /** Open event streams. */
  streams: number;
  closing: boolean;
}

export interface RouteResponse {
  status?: number;
  contentType?: string;
  body: string;
}

/** A GET route beside the MCP endpoints, behind the same Host and Origin guard. */
export interface Route {
  /** Answer without a token. */
  public?: boolean;
  handle(context: { stats: ServingStats; identity: Identity | undefined }): RouteResponse | Promise<RouteResponse>;
}

export interface HttpOptions extends GuardOptions, Partial<ServeLimits> {
  auth?: AuthOptions;
  /** By path. */
  routes?: Record<string, Route>;
  /** Sees every message as it is on the wire. */
  onMessage?: MessageTap;
}

export interface ServeOptions extends HttpOptions {
  /** Serves HTTP instead of stdio. 0 picks a free port. */
  port?: number;
  /** Default 127.0.0.1. Anything but loopback needs `auth` or `allowUnauthenticated`. */
  host?: string;
  allowUnauthenticated?: boolean;
  /** On stdio, end the process a second after its client has left, even if timers are pending. Default true. */
  exitOnEnd?: boolean;
}

export interface Serving extends AsyncDisposable {
  /** The `/mcp` endpoint. Undefined on stdio. */
  readonly url: string | undefined;
  /** Resolves after `close()`, or when a stdio client has left and been answered. */
  readonly closed: Promise<void>;
  /** Stops taking requests, and lets those that are running finish. */
  close(): Promise<void>;
  stats(): ServingStats;
}

/** Each function works detached, as in `app.all('/mcp', handler.node)`. */
export interface HttpHandler {
  fetch(request: Request): Promise<Response>;
  /** `parsedBody` is for a body that a framework has already read; `request.body` is used without being passed. */
  node(request: IncomingMessage, response: ServerResponse, parsedBody?: unknown): void;
  close(): Promise<void>;
  stats(): ServingStats;
}
