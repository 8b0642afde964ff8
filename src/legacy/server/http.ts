// The two older HTTP transports: Streamable HTTP with sessions, and HTTP+SSE.
import { randomBytes, randomUUID } from 'node:crypto';
import { isReplicated, type SharedState } from '../../platform/shared-state.js';
import { ErrorCode, McpError } from '../../protocol/errors.js';
import type { RequestId, RpcMessage } from '../../protocol/types.js';
import { BusyError } from '../../rpc/busy.js';
import type { Dispatcher } from '../../rpc/dispatcher.js';
import { claimsModern, errorResponse, idOf } from '../../rpc/envelope.js';
import type { HttpReply, OpenReplies } from '../../rpc/http-reply.js';
import { requestIds } from './batch.js';
import { type EventId, EventStore, parseEventId } from './event-store.js';
import { HANDSHAKE_VERSIONS } from './handshake.js';
import { type HttpContext, HttpSession, PostOutlet } from './http-session.js';
import { forward, orUnavailable, readRecord, SessionLink } from './replicas.js';
import { earlierSession, reportReturn } from './returning-client.js';
import { SessionTable } from './session-table.js';
import { borrowStream, offerStreams } from './stream-relay.js';

const SESSION_HEADER = 'mcp-session-id';
const SESSION_ID = /^[\da-f-]{36}$/;
const NO_SUCH_SESSION = 'This session does not exist or has expired. Send initialize to start a new one.';
const NO_SESSION_ID = 'Send initialize first and repeat its Mcp-Session-Id header, or follow protocol 2026-07-28.';

const ANSWER_GONE = 'its answer is no longer kept (setting: maxReplayBytes)';
const REPLICA_GONE = 'the replica that had it is gone';
const STREAM_GONE = 'the stream that its answer was due on broke';

const isSsePath = (path: string): boolean => path.endsWith('/sse');

function refuseMethod(reply: HttpReply, allowed: string, why: string): void {
  reply.setHeader('allow', allowed);
  reply.refuse(405, why);
}

function lostAnswer(id: RequestId, why: string): RpcMessage {
  const reason = `This request may or may not have run: ${why}`;
  return errorResponse(id, new McpError(ErrorCode.InternalError, reason));
}

/** Tells a client that resumes a stream which no longer exists not to wait for its requests. */
function reportLost(reply: HttpReply, { requests }: EventId, why: string): void {
  reply.openStream();
  for (const id of requests) reply.send(lostAnswer(id, why));
  reply.endStream();
}

export class LegacyHttp {
  readonly #context: HttpContext;
  readonly #table: SessionTable;
  /** Set only if there are other replicas. */
  readonly #shared: SharedState | undefined;
  readonly #replica = randomBytes(9).toString('base64url');
  readonly #restoring = new Map<string, Promise<HttpSession | undefined>>();
  #offer: Promise<() => void> | undefined;

  constructor(dispatcher: Dispatcher, replies: OpenReplies) {
    const events = new EventStore(this.#replica, dispatcher.limits.maxReplayBytes);
    this.#context = { dispatcher, replies, events };
    this.#table = new SessionTable(dispatcher.limits, () => events.trim());
    this.#shared = isReplicated(dispatcher.service.shared) ? dispatcher.service.shared : undefined;
  }

  get sessionCount(): number {
    return this.#table.size;
  }

  /** Whether a posted message belongs to the handshake era. */
  owns(reply: HttpReply, path: string, message: RpcMessage): boolean {
    if (isSsePath(path)) return true;
    if (claimsModern(message)) return false;
    if (message.method === 'initialize' || reply.header(SESSION_HEADER) !== undefined) return true;
    const version = reply.header('mcp-protocol-version');
    return message.method !== 'server/discover' && (version === undefined || HANDSHAKE_VERSIONS.includes(version));
  }

  /** A POST, with one well-formed message or a batch. */
  receive(reply: HttpReply, path: string, value: RpcMessage | unknown[]): void {
    const id = idOf(value);
    if (isSsePath(path)) this.#finishLater(reply, id, this.#postSse(reply, value));
    else if (!Array.isArray(value) && value.method === 'initialize' && id !== null) {
      this.#finishLater(reply, id, this.#initialize(reply, value));
    } else {
      this.#withSession(reply, id, (session) => {
        const outlet = new PostOutlet(session, reply, requestIds(value));
        session.receive(value, outlet);
        outlet.wait();
      });
    }
  }

  /** Every method but POST. */
  receiveBodiless(reply: HttpReply, path: string): void {
    const { method } = reply;
    if (method === 'GET' && this.#context.dispatcher.closed) {
      reply.refuse(503, new BusyError(503, 'The server is shutting down'));
    } else if (isSsePath(path)) {
      if (method === 'GET') this.#finishLater(reply, null, this.#openSse(reply, path));
      else refuseMethod(reply, 'GET, POST', 'HTTP+SSE starts with a GET');
    } else if (reply.header(SESSION_HEADER) === undefined || (method !== 'GET' && method !== 'DELETE')) {
      refuseMethod(reply, 'POST', 'This is an MCP endpoint: use POST. GET and DELETE need an Mcp-Session-Id header.');
    } else {
      this.#withSession(reply, null, (session) => {
        this.#finishLater(reply, null, method === 'GET' ? this.#get(reply, session) : this.#delete(reply, session));
      });
    }
  }

  #finishLater(reply: HttpReply, id: RequestId | null, work: Promise<void>): void {
    work.catch((error) => (reply.state === 'waiting' ? reply.refuse(500, error, id) : reply.drop()));
  }

  #withSession(reply: HttpReply, requestId: RequestId | null, use: (session: HttpSession) => void): void {
    const id = reply.header(SESSION_HEADER);
    const version = reply.header('mcp-protocol-version');
    const onFound = (session: HttpSession | undefined): void => {
      if (session?.transport === 'http' && session.subject === reply.identity?.subject) {
        session.lastActive = Date.now();
        use(session);
      } else reply.refuse(404, NO_SUCH_SESSION, requestId);
    };
    if (id === undefined) reply.refuse(400, NO_SESSION_ID, requestId);
    else if (version !== undefined && !HANDSHAKE_VERSIONS.includes(version)) {
      reply.refuse(400, `MCP-Protocol-Version must be one of ${HANDSHAKE_VERSIONS.join(', ')} in a session`, requestId);
    } else if (this.#shared) this.#finishLater(reply, requestId, this.#find(this.#shared, id).then(onFound));
    else onFound(this.#table.get(id));
  }

  async #find(shared: SharedState, id: string): Promise<HttpSession | undefined> {
    let restoring = this.#restoring.get(id);
    const known = restoring ? undefined : this.#table.get(id);
    if (known) {
      if (!(await known.peers?.refresh())) this.#table.remove(known);
      return this.#table.get(id);
    }
    if (!restoring) {
      restoring = this.#restore(shared, id, 'http').finally(() => this.#restoring.delete(id));
      this.#restoring.set(id, restoring);
    }
    return restoring;
  }

  /** Makes a copy of a session that another replica opened. */
  async #restore(
    shared: SharedState,
    id: string,
    transport: 'http' | 'sse',
    owner?: HttpReply,
  ): Promise<HttpSession | undefined> {
    const { sessionIdleTimeout } = this.#context.dispatcher.limits;
    const record = SESSION_ID.test(id) ? await readRecord(shared, id, sessionIdleTimeout) : undefined;
    if (record?.transport !== transport || (owner && owner.identity?.subject !== record.subject)) return undefined;
    const session = new HttpSession(this.#context, id, transport, record.subject);
    session.handshake = record.handshake;
    session.adopt(record.preferences);
    await this.#enter(session);
    // What the client asked of another replica between that reading and the joining was heard by neither.
    await session.peers?.refresh();
    return session;
  }

  /** Puts a session in the table and, among replicas, in touch with its other copies. */
  async #enter(session: HttpSession, isNew = false): Promise<void> {
    const earlier = this.#table.get(session.id);
    if (earlier) this.#table.remove(earlier);
    this.#table.add(session);
    if (!this.#shared) return;
    const link = new SessionLink(this.#shared, session, () => this.#table.remove(session));
    session.peers = link;
    this.#offer ??= offerStreams(this.#shared, this.#replica, this.#context.events).catch((error) => {
      this.#offer = undefined;
      throw error;
    });
    try {
      await Promise.all([orUnavailable(this.#offer), link.join(), isNew && link.save()]);
    } catch (error) {
      this.#table.remove(session);
      throw error;
    }
  }

  async #initialize(reply: HttpReply, message: RpcMessage): Promise<void> {
    const session = new HttpSession(this.#context, randomUUID(), 'http', reply.identity?.subject);
    const { identity, header } = reply;
    const [response, cause] = await new Promise<[RpcMessage, unknown]>((resolve) => {
      session.receive(message, {
        identity,
        header,
        send() {},
        finish: (sent, why) => resolve([sent as RpcMessage, why]),
      });
    });
    if (response.result) {
      await this.#enter(session, true);
      reply.setHeader(SESSION_HEADER, session.id);
    }
    reply.answer(200, response, cause);
  }

  async #get(reply: HttpReply, session: HttpSession): Promise<void> {
    const lastEventId = reply.header('last-event-id');
    const resumed = lastEventId ? parseEventId(lastEventId) : undefined;
    if (!reply.acceptsStream) return reply.refuse(406, 'A GET must accept text/event-stream');
    if (lastEventId && !resumed) return reply.refuse(400, 'Last-Event-ID is not an id that this server gave out');
    if (!resumed?.requests.length) {
      session.listenOn(reply, resumed);
      return session.peers?.announceListening().catch(() => {});
    }
    if (this.#shared && resumed.replica !== this.#replica) {
      const onLost = (): void => reportLost(reply, resumed, `${REPLICA_GONE}, or ${ANSWER_GONE}`);
      return borrowStream(this.#shared, session.id, resumed, reply, onLost);
    }
    const stream = this.#context.events.find(session.id, resumed.stream);
    if (!stream) reportLost(reply, resumed, ANSWER_GONE);
    else if (stream.ended && stream.position <= resumed.position) reply.respond(204);
    else {
      reply.openStream();
      stream.resume(reply, resumed.position);
    }
  }

  async #delete(reply: HttpReply, session: HttpSession): Promise<void> {
    await session.peers?.end();
    this.#table.remove(session);
    reply.respond(200);
  }

  async #openSse(reply: HttpReply, path: string): Promise<void> {
    const previous = this.#shared && (await earlierSession(this.#shared, reply));
    const restored = this.#shared && previous ? await this.#restore(this.#shared, previous, 'sse', reply) : undefined;
    const session = restored ?? new HttpSession(this.#context, randomUUID(), 'sse', reply.identity?.subject);
    if (!restored) await this.#enter(session, true);
    let unanswered: RequestId[] | undefined;
    try {
      // In this order, so that no message finds two inboxes and runs twice.
      unanswered = await restored?.peers?.takeUnanswered();
      if (restored) await session.peers?.announceListening();
      await session.peers?.openInbox();
    } catch (error) {
      this.#table.remove(session);
      throw error;
    }
    // Two leading slashes would make the endpoint a URL on another host.
    session.listenOnSse(reply, path.replace(/^[/\\]+/, '/'));
    if (reply.state === 'done') return this.#table.remove(session);
    reply.onClose = () => {
      // Still in the table, so the session has not moved. Its client has left, or lost the stream and will be back.
      if (this.#table.get(session.id) === session) session.peers?.evict();
      this.#table.remove(session);
    };
    if (this.#context.replies.closing) void session.peers?.handOver();
    for (const id of unanswered ?? []) session.tell(lostAnswer(id, STREAM_GONE));
    restored?.announceEverything();
  }

  async #postSse(reply: HttpReply, value: unknown): Promise<void> {
    const id = /[?&]sessionId=([^&]*)/.exec(reply.target)?.[1];
    if (id === undefined) return refuseMethod(reply, 'GET', 'HTTP+SSE starts with a GET. Streamable HTTP is at /mcp.');
    const session = this.#table.get(id);
    const reported = this.#shared && reportReturn(this.#shared, id, value as RpcMessage);
    if (reported) await reported;
    else if (session?.transport === 'sse' && session.listening && session.subject === reply.identity?.subject) {
      session.receiveSse(value, reply);
    } else if (!this.#shared || !SESSION_ID.test(id) || !(await forward(this.#shared, id, value, reply))) {
      return reply.refuse(404, 'This session does not exist. Open a new event stream.', idOf(value));
    }
    reply.respond(202);
  }

  /** Moves HTTP+SSE clients to other replicas. Streamable HTTP ones move with their next request. */
  handOver(): void {
    for (const session of this.#table.all()) if (session.transport === 'sse') void session.peers?.handOver();
  }

  async close(): Promise<void> {
    this.#table.close();
    (await this.#offer?.catch(() => undefined))?.();
  }
}
