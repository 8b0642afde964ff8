// The way of one HTTP request, however the server is mounted: guard, token, route, body, era.
import { isUtf8 } from 'node:buffer';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { LegacyHttp } from '../../legacy/server/http.js';
import { isReplicated } from '../../platform/shared-state.js';
import { ErrorCode, McpError } from '../../protocol/errors.js';
import type { RpcMessage } from '../../protocol/types.js';
import { Dispatcher } from '../../rpc/dispatcher.js';
import { idOf, isRequest, parseMessage, shapeProblem, tooLarge } from '../../rpc/envelope.js';
import { OpenReplies } from '../../rpc/http-reply.js';
import { resolveLimits } from '../../rpc/serve-limits.js';
import type { McpRequest, Service } from '../../rpc/service.js';
import { Authenticator, type AuthOutcome, isRefusal } from './auth.js';
import { FetchCall } from './fetch-call.js';
import { HostGuard } from './guard.js';
import { modernProblem } from './header-check.js';
import type { IncomingCall } from './incoming-call.js';
import { NodeCall } from './node-call.js';
import type { HttpOptions, Route, ServingStats } from './options.js';
import { METADATA_PATH, sendChallenge, sendMetadata } from './protected-resource.js';
import { Upload } from './upload.js';

const JSON_TYPE = /^application\/json\s*(;|$)/i;
const QUIET_PERIOD = 1000;
const BYTE_ORDER_MARK = 0xfeff;

/** Without the query, and without a final slash: a redirect between the two spellings would lose credentials. */
function pathOf(target: string): string {
  if (target === '/mcp') return target;
  const path = target.split('?', 1)[0] as string;
  return path.endsWith('/') ? path.slice(0, -1) : path;
}

/** Decoding anything but UTF-8 would hand a tool damaged text. */
function textOf(body: Buffer, call: IncomingCall): string {
  if (!isUtf8(body)) {
    const cure = call.header('content-encoding') ? 'Send it uncompressed.' : 'Convert it first.';
    throw new McpError(ErrorCode.ParseError, `Parse error: the body is not UTF-8. ${cure}`);
  }
  const text = body.toString();
  return text.charCodeAt(0) === BYTE_ORDER_MARK ? text.slice(1) : text;
}

export class Endpoint {
  readonly #dispatcher: Dispatcher;
  readonly #replies: OpenReplies;
  readonly #legacy: LegacyHttp;
  readonly #guard: HostGuard;
  readonly #auth: Authenticator | undefined;
  readonly #routes: Map<string, Route>;
  readonly #options: HttpOptions;
  /** With a port of our own the paths are ours to judge; a framework has chosen them already. */
  readonly #mounted: boolean;
  #active = false;

  constructor(service: Service, options: HttpOptions, bind?: 'loopback' | 'wide') {
    this.#options = options;
    this.#mounted = bind === undefined;
    this.#dispatcher = new Dispatcher(service, resolveLimits(options));
    this.#replies = new OpenReplies(this.#dispatcher, options.onMessage);
    this.#legacy = new LegacyHttp(this.#dispatcher, this.#replies);
    this.#guard = new HostGuard(options, bind === 'wide');
    this.#auth = options.auth && new Authenticator(options.auth);
    this.#routes = new Map(Object.entries(options.routes ?? {}).map(([path, route]) => [pathOf(path), route]));
  }

  node(request: IncomingMessage, response: ServerResponse, parsedBody?: unknown): void {
    this.#accept(new NodeCall(this.#replies, request, response, parsedBody));
  }

  fetch(request: Request): Promise<Response> {
    return new Promise((resolve) => this.#accept(new FetchCall(this.#replies, request, resolve)));
  }

  stats(): ServingStats {
    const { streams, closing } = this.#replies;
    return { inFlight: this.#dispatcher.inFlight, sessions: this.#legacy.sessionCount, streams, closing };
  }

  /** From now on, each connection is closed after its next response. */
  async close(): Promise<void> {
    const deadline = Date.now() + this.#dispatcher.limits.drainTimeout;
    this.#replies.closing = true;
    this.#legacy.handOver();
    // Our own port has stopped listening, so what still arrives is finite and can be served.
    if (this.#mounted) this.#dispatcher.closed = true;
    if (isReplicated(this.#dispatcher.service.shared)) await this.#awaitQuiet(deadline);
    await this.#dispatcher.drain(deadline);
    await this.#legacy.close();
    await this.#replies.close(deadline);
  }

  /** A load balancer may use a connection that it still has at any moment, and would not send that request again. */
  async #awaitQuiet(deadline: number): Promise<void> {
    do {
      this.#active = this.#dispatcher.inFlight > 0;
      await delay(Math.max(0, Math.min(QUIET_PERIOD, deadline - Date.now())));
    } while (this.#active && Date.now() < deadline);
  }

  #accept(call: IncomingCall): void {
    if (!this.#mounted) this.#active = true;
    const origin = call.header('origin');
    const refusal = this.#guard.refusal(call.header('host'), origin);
    const path = pathOf(call.target);
    const route = this.#routes.get(path);
    if (!refusal && origin !== undefined && this.#guard.listsOrigin(origin)) allowOrigin(call, origin);

    if (refusal) call.refuse(403, refusal);
    else if (call.method === 'OPTIONS') call.respond(204);
    else if (path.startsWith(METADATA_PATH)) sendMetadata(call, this.#options.auth, path);
    else if (!route && !this.#mounted && path !== '/mcp' && path !== '/sse') {
      call.refuse(404, 'Nothing is at this path. The MCP endpoint is /mcp, or /sse for HTTP+SSE.');
    } else if (!this.#auth || route?.public) this.#route(call, path, route);
    else {
      const outcome = this.#auth.check(call.header('authorization'));
      if (outcome instanceof Promise) void outcome.then((settled) => this.#admit(call, path, settled));
      else this.#admit(call, path, outcome);
    }
  }

  #admit(call: IncomingCall, path: string, outcome: AuthOutcome): void {
    if (isRefusal(outcome)) sendChallenge(call, this.#options.auth ?? {}, path, outcome);
    else {
      call.identity = outcome;
      this.#route(call, path, this.#routes.get(path));
    }
  }

  #route(call: IncomingCall, path: string, route: Route | undefined): void {
    const { maxMessageBytes } = this.#dispatcher.limits;
    if (route) void this.#runRoute(call, route);
    else if (call.method !== 'POST') this.#receiveBodiless(call, path);
    // A web page can post any other type without the browser asking us first.
    else if (!JSON_TYPE.test(call.header('content-type') ?? ''))
      call.refuse(415, 'Content-Type must be application/json');
    else if (Number(call.header('content-length')) > maxMessageBytes) call.refuse(413, tooLarge(maxMessageBytes));
    else call.readBody(new Upload(call, this.#dispatcher, (body) => this.#receive(call, body)));
  }

  #receiveBodiless(call: IncomingCall, path: string): void {
    // A page can open a stream as an image or a frame, and the browser then names no Origin.
    if (call.header('origin') === undefined && /^(cross|same)-site$/.test(call.header('sec-fetch-site') ?? '')) {
      call.refuse(403, 'A web page must call this MCP endpoint from a script (setting: allowedOrigins)');
    } else this.#legacy.receiveBodiless(call, path);
  }

  async #runRoute(call: IncomingCall, route: Route): Promise<void> {
    if (call.method !== 'GET' && call.method !== 'HEAD') {
      call.setHeader('allow', 'GET, HEAD');
      return call.refuse(405, 'This path takes only GET');
    }
    try {
      const { status, body, contentType } = await route.handle({ stats: this.stats(), identity: call.identity });
      call.respond(status ?? 200, body, contentType ?? 'text/plain; charset=utf-8');
    } catch (error) {
      call.refuse(500, error);
    }
  }

  #receive(call: IncomingCall, body: Buffer): void {
    let value: unknown;
    try {
      value = parseMessage(textOf(body, call), this.#dispatcher.limits.maxDepth);
      this.#options.onMessage?.('to-server', value);
      this.#dispatch(call, value);
    } catch (error) {
      call.refuse(value === undefined ? 400 : 500, error, idOf(value));
    }
  }

  #dispatch(call: IncomingCall, value: unknown): void {
    const path = pathOf(call.target);
    const message = value as RpcMessage;
    const malformed = Array.isArray(value) ? undefined : shapeProblem(value);
    if (malformed) call.refuse(400, malformed, idOf(value));
    else if (Array.isArray(value) || this.#legacy.owns(call, path, message)) this.#legacy.receive(call, path, message);
    else if (isRequest(message)) this.#run(call, message);
    else if (message.method === undefined) call.refuse(400, 'This server sent no request to answer');
    else call.respond(202);
  }

  #run(call: IncomingCall, request: McpRequest): void {
    const { service } = this.#dispatcher;
    const problem = modernProblem(request, call, service);
    if (problem) {
      call.refuse(400, problem, request.id);
      return;
    }
    const running = this.#dispatcher.run(service, request, call);
    // The client may have left while the handler took its first step.
    if (call.state === 'done') running?.abandon();
    else if (running) call.hold(() => running.abandon());
  }
}

function allowOrigin(call: IncomingCall, origin: string): void {
  call.setHeader('access-control-allow-origin', origin);
  call.setHeader('access-control-expose-headers', '*');
  call.setHeader('vary', 'Origin');
  if (call.method !== 'OPTIONS') return;
  call.setHeader('access-control-allow-methods', 'GET, POST, DELETE');
  call.setHeader('access-control-allow-headers', call.header('access-control-request-headers') ?? '*');
  call.setHeader('access-control-max-age', '600');
}
