// The one way out to the network, for MCP, OAuth, models and weather alike.
import type { Agent, IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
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
  /** Learns of each redirect that is followed. */
  onRedirect?(url: URL): void;
  /** The request does not keep the process alive. */
  background?: boolean;
}

interface Route {
  send: typeof import('node:http').request;
  agent: Agent;
  /** The proxy's host, without its password. */
  proxy: string | undefined;
  lastUsed: number;
}

const MAX_REDIRECTS = 5;
/** Milliseconds for which a route's idle sockets are taken to be open. */
const FRESH = 10;
const USER_AGENT = `tooldock/${VERSION}`;
const routes = new Map<string, Route>();

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[?::1\]?)$/i.test(hostname);
}

/** A URL fit for messages: its password and query may be secrets. */
export const shownUrl = (url: URL): string => url.origin + url.pathname;

async function proxyFor(url: URL): Promise<URL | undefined> {
  if (isLoopback(url.hostname)) return undefined;
  const proxy = (await import('proxy-from-env')).getProxyForUrl(url.href);
  if (!proxy) return undefined;
  // The library gives a bare `host:port` the scheme of the target, though such a proxy speaks plain HTTP.
  const bare = Object.entries(process.env).some(
    ([name, value]) => /proxy$/i.test(name) && `https://${value}` === proxy,
  );
  const address = bare ? proxy.replace('https', 'http') : proxy;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  const variable = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  throw new LocalError('unsupported', `The proxy for ${url.host} is not an http or https URL. Set ${variable} to one.`);
}

async function makeRoute(url: URL): Promise<Route> {
  if (url.protocol !== 'http:' && url.protocol !== 'https:') {
    throw new LocalError('unsupported', `${url.protocol} URLs are not supported; use http or https.`);
  }
  const secure = url.protocol === 'https:';
  // Unlike import(), this does not start the ES module loader, which costs a short command 8 ms.
  const { request, Agent } = process.getBuiltinModule(
    secure ? 'node:https' : 'node:http',
  ) as typeof import('node:http');
  const proxy = await proxyFor(url);
  // Idle sockets close before the usual 5 s of servers, so that a request never races their closing.
  const options = { keepAlive: true, timeout: 4000 };
  let agent: Agent;
  if (!proxy) agent = new Agent(options);
  else if (secure) agent = new (await import('./tunnel-agent.js')).TunnelAgent(proxy, options);
  else agent = new (await import('http-proxy-agent')).HttpProxyAgent(proxy, options);
  const route = routes.get(url.origin) ?? { send: request, agent, proxy: proxy?.host, lastUsed: 0 };
  routes.set(url.origin, route);
  return route;
}

function unreachable(url: URL, { proxy }: Route, cause: NodeJS.ErrnoException): LocalError {
  const untrusted = /CERT|UNABLE_TO_VERIFY/.test(cause.code ?? '');
  const neverSent =
    untrusted || cause.syscall === 'connect' || cause.syscall === 'getaddrinfo' || cause instanceof AggregateError;
  const through = proxy ? ` through the proxy ${proxy}` : '';
  const advice = untrusted ? '. If you trust its issuer, name that certificate in NODE_EXTRA_CA_CERTS.' : '';
  const message = `Could not reach ${shownUrl(url)}${through}: ${messageOf(cause).trim() || cause.code}${advice}`;
  return new LocalError('network', message, { cause, outcomeUnknown: !neverSent });
}

function proxyRefusal(url: URL, { proxy }: Route, status: number): LocalError {
  const advice = status === 407 ? "Put your name and password in the proxy's URL" : 'To bypass it, set NO_PROXY';
  return new LocalError('network', `The proxy ${proxy} answered HTTP ${status} for ${url.host}. ${advice}.`);
}

function sendOnce(url: URL, route: Route, request: HttpRequest): Promise<IncomingMessage> {
  const { method, signal, idleTimeout } = request;
  return new Promise((resolve, reject) => {
    const headers = { 'user-agent': USER_AGENT, ...request.headers };
    let response: IncomingMessage | undefined;
    const outgoing = route.send(url, {
      agent: route.agent,
      method,
      headers,
      signal,
      timeout: idleTimeout || undefined,
    });
    outgoing.on('response', (incoming) => {
      response = incoming;
      if (route.proxy && incoming.statusCode === 407) outgoing.destroy(proxyRefusal(url, route, 407));
      else resolve(incoming);
    });
    outgoing.on('error', (error) => {
      if (signal?.aborted) reject(signal.reason);
      else reject(error instanceof LocalError ? error : unreachable(url, route, error));
    });
    if (route.proxy) {
      // The agent would pass a refused tunnel off as the server's own answer.
      outgoing.on('proxyConnect', ({ statusCode }: { statusCode: number }) => {
        if (statusCode !== 200) reject(proxyRefusal(url, route, statusCode));
      });
    }
    if (idleTimeout) {
      outgoing.on('timeout', () => {
        const message = `${shownUrl(url)} sent nothing for ${idleTimeout / 1000} s`;
        const error = new LocalError('timeout', message, { outcomeUnknown: true });
        (response ?? outgoing).destroy(error);
        reject(error);
      });
    }
    if (request.background) outgoing.on('socket', (socket) => socket.unref());
    request.onStart?.(() => outgoing.destroy());
    outgoing.end(request.body);
  });
}

/**
 * A server may have closed an idle socket while this process was busy, and a call written to it could not be repeated.
 * Reading that news and dropping the socket takes up to three turns of the loop.
 */
async function noticeClosedSockets(): Promise<void> {
  for (let turn = 0; turn < 3; turn++) await nextTurn();
}

/** Resolves once the headers are in. A failure is a `LocalError` that says whether the request may have arrived. */
export async function httpRequest(target: URL | string, request: HttpRequest = {}): Promise<IncomingMessage> {
  let url = typeof target === 'string' ? new URL(target) : target;
  for (let redirects = 0; ; redirects++) {
    const route = routes.get(url.origin) ?? (await makeRoute(url));
    if (performance.now() - route.lastUsed > FRESH) await noticeClosedSockets();
    route.lastUsed = performance.now();
    const response = await sendOnce(url, route, request);
    const status = response.statusCode ?? 0;
    if (status < 301 || status > 308 || request.redirect === 'manual' || !response.headers.location) return response;
    response.resume();
    if (!URL.canParse(response.headers.location, url.href)) {
      throw new LocalError('bad_response', `${shownUrl(url)} redirects to something that is not a URL.`);
    }
    const next = new URL(response.headers.location, url);
    const refuse = (why: string): LocalError =>
      new LocalError('network', `${shownUrl(url)} redirects to ${shownUrl(next)}, ${why}`, {
        outcomeUnknown: status === 303,
      });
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
    request.onRedirect?.(url);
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

/** `fetch` on top of `httpRequest`, for libraries that take one. With `maxBytes`, it reads the body before it resolves. */
export async function httpFetch(
  input: string | URL | Request,
  init?: RequestInit,
  { maxBytes, ...options }: Pick<HttpRequest, 'idleTimeout' | 'redirect'> & { maxBytes?: number } = {},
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
  else if (maxBytes)
    return new Response((await readBody(response, maxBytes)) as Buffer<ArrayBuffer>, { status, headers });
  const { Readable } = await import('node:stream');
  return new Response(bodiless ? null : (Readable.toWeb(response) as ReadableStream), { status, headers });
}
