import type { RequestId, RpcMessage } from '../../protocol/types.js';
import { BusyError } from '../../rpc/busy.js';
import type { Dispatcher, Outlet } from '../../rpc/dispatcher.js';
import { errorResponse, idOf, isChatter } from '../../rpc/envelope.js';
import type { HttpReply, OpenReplies } from '../../rpc/http-reply.js';
import type { Identity } from '../../rpc/service.js';
import { requestIds } from './batch.js';
import type { EventId, EventStore, ResumableStream } from './event-store.js';
import type { SessionLink } from './replicas.js';
import { Session } from './session.js';

/** Older clients cannot parse an event without data. */
const FIRST_WITH_PRIMING = '2025-11-25';

export interface HttpContext {
  dispatcher: Dispatcher;
  replies: OpenReplies;
  events: EventStore;
}

/** What is known of the POST that brought a message. */
export type Sender = Pick<Outlet, 'identity' | 'header' | 'countedBytes'>;

/** A session on either of the older HTTP transports. */
export class HttpSession extends Session {
  readonly id: string;
  readonly transport: 'http' | 'sse';
  /** Whose token opened it. For anyone else it does not exist. */
  readonly subject: string | undefined;
  readonly context: HttpContext;
  declare peers: SessionLink | undefined;
  lastActive = Date.now();
  lastPinged = 0;
  /** The GET request on which the client listens, if this process has it. */
  listener: HttpReply | undefined;
  /** What that request carries, on Streamable HTTP. */
  #stream: ResumableStream | undefined;

  constructor(context: HttpContext, id: string, transport: 'http' | 'sse', subject: string | undefined) {
    super(context.dispatcher);
    this.context = context;
    this.id = id;
    this.transport = transport;
    this.subject = subject;
  }

  /** Answers `reply` with a new stream for these requests. */
  openStream(reply: HttpReply, requests: RequestId[]): ResumableStream {
    const stream = this.context.events.open(this.id, requests);
    reply.openStream();
    stream.sink = reply;
    if (this.handshake.version >= FIRST_WITH_PRIMING) stream.prime();
    return stream;
  }

  /** Makes `reply` the stream for messages that belong to no request. It replaces any other, which may be stale. */
  listenOn(reply: HttpReply, resumed?: EventId): void {
    const kept = this.#stream;
    const complete = resumed && kept?.id === resumed.stream && kept.forgotten <= resumed.position;
    if (complete) {
      reply.openStream();
      kept.resume(reply, resumed.position);
    } else {
      this.stopListening();
      this.#stream = this.openStream(reply, []);
    }
    this.#adoptListener(reply);
    // With no id, the client cannot have seen whatever its last stream carried, or cannot say so.
    if (resumed ? !complete : kept?.position) this.announceEverything();
  }

  /** Makes `reply` the one stream of an HTTP+SSE session. */
  listenOnSse(reply: HttpReply, endpoint: string): void {
    reply.openStream();
    reply.push(`retry: 250\nid: ${this.id}\nevent: endpoint\ndata: ${endpoint}?sessionId=${this.id}\n\n`);
    this.#adoptListener(reply);
  }

  #adoptListener(reply: HttpReply): void {
    this.listener = reply;
    this.watch((message) => this.tell(message), reply.identity);
  }

  get listening(): boolean {
    return this.listener?.state === 'streaming';
  }

  /** Sends on the listening stream. */
  tell(message: RpcMessage | RpcMessage[]): void {
    const frame = this.context.replies.frame(message);
    if (this.#stream) this.#stream.write(frame, message);
    else this.listener?.push(frame, message);
  }

  /** Takes a message of HTTP+SSE, where every answer goes to the listening stream. */
  receiveSse(value: unknown, { identity, header, countedBytes }: Sender): void {
    const requests = requestIds(value);
    this.lastActive = Date.now();
    if (this.listener?.congested && requests.length > 0) {
      const busy = new BusyError(503, 'The client has too many answers left to read (setting: maxBufferedBytes)');
      this.tell(errorResponse(idOf(value), busy));
      return;
    }
    let finished = false;
    let unmark: (() => void) | undefined;
    const finish = (response?: RpcMessage | RpcMessage[]): void => {
      finished = true;
      if ((value as RpcMessage).method === 'initialize') this.peers?.save().catch(() => {});
      if (response) this.tell(response);
      // An answer that had no stream to go on is still owed to a client that comes back.
      if (this.listening) unmark?.();
    };
    this.receive(value, { identity, header, countedBytes, send: (message) => this.tell(message), finish });
    if (!finished && requests.length > 0) unmark = this.peers?.markRunning(requests);
  }

  stopListening(): void {
    this.unwatch();
    this.#stream?.end();
    this.listener?.endStream();
    this.#stream = this.listener = undefined;
  }

  override close(): void {
    super.close();
    this.stopListening();
    this.peers?.close();
  }
}

/** Answers one POST of Streamable HTTP: with plain JSON if that is all there is, else with a resumable stream. */
export class PostOutlet implements Outlet {
  readonly identity: Identity | undefined;
  readonly header: Outlet['header'];
  readonly countedBytes: number;
  readonly #session: HttpSession;
  readonly #reply: HttpReply;
  readonly #requests: RequestId[];
  #stream: ResumableStream | undefined;

  constructor(session: HttpSession, reply: HttpReply, requests: RequestId[]) {
    this.identity = reply.identity;
    this.header = reply.header;
    this.countedBytes = reply.countedBytes;
    this.#session = session;
    this.#reply = reply;
    this.#requests = requests;
  }

  /** Until there is a stream the client has nothing to resume from, so a slow answer gets one. */
  wait(): void {
    if (this.#reply.state !== 'waiting' || this.#requests.length === 0) return;
    this.#reply.onSlow = () => this.#open();
    this.#reply.hold();
  }

  #open(): ResumableStream {
    this.#stream ??= this.#session.openStream(this.#reply, this.#requests);
    return this.#stream;
  }

  closeStream(): void {
    if (this.#session.handshake.version >= FIRST_WITH_PRIMING && this.#reply.acceptsStream)
      this.#open().sink?.endStream();
  }

  send(message: RpcMessage): void {
    if (!this.#stream && isChatter(message) && !this.#reply.acceptsStream) return;
    const frame = this.#reply.replies.frame(message);
    this.#open().write(frame, message);
  }

  finish(response?: RpcMessage | RpcMessage[], cause?: unknown): void {
    const reply = this.#reply;
    if (this.#stream) this.#stream.end(response && reply.replies.frame(response), response);
    else if (response) reply.answer((response as RpcMessage).id === null ? 400 : 200, response, cause);
    else if (this.#requests.length === 0) reply.respond(202);
    else {
      // A cancelled request gets no response, but its POST must get a stream or JSON.
      reply.openStream();
      reply.endStream();
    }
  }
}
