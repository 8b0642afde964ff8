import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { LocalError } from '../platform/errors.js';
import { httpRequest } from '../platform/http.js';
import { HttpRefusal } from './http-refusal.js';
import type { Trip } from './http-trip.js';

export const POST_HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };

const MAX_AUTHORIZATIONS = 3;
/** The waits for a server that is restarting. */
const RESTART_WAITS = [100, 400, 1000];
/** Requests that change nothing, so that sending one twice is harmless. */
const READS = /^(server\/discover|resources\/read|prompts\/get|tasks\/get|completion\/complete|.*\/list)$/;

/** A server's 401, or its 403 for want of a scope. */
export interface Challenge {
  status: number;
  /** The `WWW-Authenticate` header. */
  header: string | undefined;
  /** The token that was refused. */
  token?: string;
}

export interface TokenSource {
  readonly token: string | undefined;
  /** Resolves to whether another try is worth it. `again` says that this request was refused before. */
  recover(challenge: Challenge, trip: Trip, again: boolean): Promise<boolean>;
}

export interface EndpointRequest {
  method: string;
  headers: OutgoingHttpHeaders;
  body?: string;
  /** Another URL of the same origin. */
  url?: URL;
  idleTimeout?: number;
}

/** One server's URL and credentials, for every HTTP transport. */
export class Endpoint {
  url: URL;
  /** The server has answered before, so a refused connection is more likely a restart than a wrong URL. */
  established = false;
  /** What detection goes by. */
  lastRefusal: HttpRefusal | undefined;
  readonly #headers: Record<string, string>;
  readonly #tokens: TokenSource | undefined;

  constructor(url: URL, headers: Record<string, string>, tokens: TokenSource | undefined) {
    this.url = url;
    this.#headers = headers;
    this.#tokens = tokens;
  }

  /** Resolves to a successful response, or throws an `HttpRefusal`. It repeats only what is harmless twice. */
  async send(request: EndpointRequest, trip: Trip): Promise<IncomingMessage> {
    for (let failures = 0, authorizations = 0; ; ) {
      if (trip.cancelled) throw trip.reason;
      const token = this.#tokens?.token;
      const headers = { ...this.#headers, ...request.headers };
      if (token) headers.authorization = `Bearer ${token}`;
      let response: IncomingMessage;
      try {
        response = await httpRequest(request.url ?? this.url, {
          method: request.method,
          body: request.body,
          idleTimeout: request.idleTimeout,
          headers,
          background: trip.background,
          onStart: trip.onStart,
          onRedirect: this.#onRedirect,
        });
      } catch (error) {
        const wait = RESTART_WAITS[failures++];
        if (wait === undefined || trip.cancelled || !this.#mayRepeat(error, request, trip)) throw error;
        await sleep(wait, undefined, { ref: !trip.background });
        continue;
      }
      const status = response.statusCode ?? 0;
      if (status < 300) return response;

      const header = response.headers['www-authenticate'];
      const refusal = await HttpRefusal.read(trip.caller.setup.name, response, this.#secrets(token));
      const challenged = status === 401 || (status === 403 && header?.includes('insufficient_scope'));
      if (challenged && authorizations < MAX_AUTHORIZATIONS) {
        if (await this.#tokens?.recover({ status, header, token }, trip, authorizations++ > 0)) continue;
      }
      this.lastRefusal = refusal;
      throw refusal;
    }
  }

  #mayRepeat(error: unknown, { method }: EndpointRequest, { call }: Trip): boolean {
    if (!(error instanceof LocalError) || error.code !== 'network') return false;
    // A notification or an answer does no harm twice, while a lost one leaves the server waiting.
    if (!call) return method === 'POST' && error.outcomeUnknown;
    if (!this.established) return false;
    if (error.outcomeUnknown) return READS.test(call.method);
    return (error.cause as NodeJS.ErrnoException | undefined)?.code === 'ECONNREFUSED';
  }

  /** A server that wants the other spelling of the last slash wants it every time. */
  readonly #onRedirect = (next: URL): void => {
    const spelling = ({ pathname, search }: URL): string => pathname.replace(/\/$/, '') + search;
    if (spelling(next) === spelling(this.url)) this.url = next;
  };

  #secrets(token = ''): string[] {
    const values = [token, this.url.password, ...this.url.searchParams.values(), ...Object.values(this.#headers)];
    return values.map((value) => value.replace(/^\w+ /, '')).filter((value) => value.length >= 8);
  }
}
