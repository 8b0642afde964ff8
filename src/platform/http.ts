// The one way out to the network, for MCP, OAuth, models and weather alike.
import type { Agent, IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { LocalError, messageOf } from './errors.js';
import { VERSION } from './version.js';

export interface HttpRequest {
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: string | Uint8Array;
  signal?: AbortSignal;
  /** Receives a function that drops the request: cheaper than a signal for each call. */
  onStart?(abort: () => void): void;
  /** Milliseconds of silence to put up with. No limit by default. */
  idleTimeout?: number;
  /** `same-origin` (the default) refuses to leave the origin; `any` leaves it, but drops the headers. */
  redirect?: 'same-origin' | 'any' | 'manual';
}

type Send = typeof import('node:http').request;

const MAX_REDIRECTS = 5;
const USER_AGENT = `tooldock/${VERSION}`;
const routes = new Map<string, { send: Send; agent: Agent }>();

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[?::1\]?)$/i.test(hostname);
}

/** A URL fit for messages: its password and query may be secrets. */
export const shownUrl = (url: URL): string => url.origin + url.pathname;

async function proxyFor(url: URL): Promise<string> {
  return isLoopback(url.hostname) ? '' : (await import('proxy-from-env')).getProxyForUrl(url.href);
}

async function makeRoute(url: URL): Promise<{ send: Send; agent: Agent }> {
  if (url.protocol !== 'http:' && url.protocol !== 'https:') {
    throw new LocalError('unsupported', `${url.protocol} URLs are not supported; use http or https.`);
  }
  const secure = url.protocol === 'https:';
  const { request, Agent } = secure ? await import('node:https') : await import('node:http');
  const proxy = await proxyFor(url);
  // Idle sockets close before the usual 5 s of servers, so that a request never races their closing.
  const options = { keepAlive: true, timeout: 4000 };
  let agent: Agent;
  if (!proxy) agent = new Agent(options);
  else if (secure) agent = new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, options);
  else agent = new (await import('http-proxy-agent')).HttpProxyAgent(proxy, options);
  const route = routes.get(url.origin) ?? { send: request, agent };
  routes.set(url.origin, route);
  return route;
}

async function sendOnce(url: URL, request: HttpRequest): Promise<IncomingMessage> {
  const { send, agent } = routes.get(url.origin) ?? (await makeRoute(url));
  const { method, signal, idleTimeout } = request;
  return new Promise((resolve, reject) => {
    const headers = { 'user-agent': USER_AGENT, ...request.headers };
    let response: IncomingMessage | undefined;
    const outgoing = send(url, { agent, method, headers, signal }, (incoming) => {
      response = incoming;
      resolve(incoming);
    });
    outgoing.on('error', (error: NodeJS.ErrnoException) => {
      if (signal?.aborted) return reject(signal.reason);
      if (error instanceof LocalError) return reject(error);
      const neverSent =
        error.syscall === 'connect' ||
        error.syscall === 'getaddrinfo' ||
        error instanceof AggregateError ||
        /CERT|ERR_TLS|ERR_SSL|UNABLE_TO_VERIFY/.test(error.code ?? '');
      const message = `Could not reach ${shownUrl(url)}: ${messageOf(error) || error.code}`;
      reject(new LocalError('network', message, { cause: error, outcomeUnknown: !neverSent }));
    });
    if (idleTimeout) {
      outgoing.setTimeout(idleTimeout, () => {
        const message = `${shownUrl(url)} sent nothing for ${idleTimeout / 1000} s`;
        (response ?? outgoing).destroy(new LocalError('timeout', message, { outcomeUnknown: true }));
      });
    }
    request.onStart?.(() => outgoing.destroy());
    outgoing.end(request.body);
  });
}

/** Resolves once the headers are in. A failure is a `LocalError` that says whether the request may have arrived. */
export async function httpRequest(target: URL | string, request: HttpRequest = {}): Promise<IncomingMessage> {
  let url = typeof target === 'string' ? new URL(target) : target;
  for (let redirects = 0; ; redirects++) {
    const response = await sendOnce(url, request);
    const status = response.statusCode ?? 0;
    if (status < 301 || status > 308 || request.redirect === 'manual' || !response.headers.location) return response;
    response.resume();
    const next = new URL(response.headers.location, url);
    const refuse = (why: string): LocalError =>
      new LocalError('network', `${shownUrl(url)} redirects to ${shownUrl(next)}, ${why}`);
    if (redirects === MAX_REDIRECTS) throw refuse(`after ${MAX_REDIRECTS} redirects already.`);
    if (url.protocol === 'https:' && next.protocol !== 'https:') {
      throw refuse(`which is not encrypted. Try https://${next.host}${next.pathname}.`);
    }
    if (request.body !== undefined && status < 307) throw refuse('which would drop the request. Use that URL.');
    if (next.origin !== url.origin) {
      if (request.redirect !== 'any') throw refuse('another origin. Use that URL if you trust it.');
      request = { ...request, headers: {} };
    }
    url = next;
  }
}

/** The whole body, or a `limit` error as soon as it passes `maxBytes`. */
export function readBody(message: IncomingMessage, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    message.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= maxBytes) chunks.push(chunk);
      else message.destroy(new LocalError('limit', `The response is larger than ${maxBytes} bytes`));
    });
    message.on('end', () => resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)));
    message.on('error', reject);
  });
}

/** `fetch` on top of `httpRequest`, for libraries that take one. */
export async function httpFetch(
  input: string | URL | Request,
  init?: RequestInit,
  options?: Pick<HttpRequest, 'idleTimeout' | 'redirect'>,
): Promise<Response> {
  const request = new Request(input, init);
  const response = await httpRequest(request.url, {
    method: request.method,
    headers: Object.fromEntries(request.headers),
    body: request.body ? new Uint8Array(await request.arrayBuffer()) : undefined,
    signal: init?.signal ?? undefined,
    redirect: request.redirect === 'manual' ? 'manual' : undefined,
    ...options,
  });
  const headers = new Headers();
  for (const [name, values] of Object.entries(response.headersDistinct)) {
    for (const value of values ?? []) headers.append(name, value);
  }
  const status = response.statusCode ?? 500;
  const bodiless = [204, 205, 304].includes(status);
  if (bodiless) response.resume();
  const { Readable } = await import('node:stream');
  return new Response(bodiless ? null : (Readable.toWeb(response) as ReadableStream), { status, headers });
}
