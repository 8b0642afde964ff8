// Event streams that a client can resume after losing the connection, within one budget for all sessions.
import { parseJson, stringifyJson } from '../../platform/json.js';
import type { RequestId, RpcMessage } from '../../protocol/types.js';

const RETENTION = 300_000;
/** What an event costs beyond its text. */
const EVENT_OVERHEAD = 128;
const MAX_ENCODED_IDS = 1024;
/** Also tells the client how many milliseconds to wait before it comes back. */
const PRIMING = 'retry: 1000\ndata: \n\n';

/** A connection that carries a stream: the client's own, or the way to the replica that has it. */
export interface EventSink {
  push(frame: string, message?: RpcMessage | RpcMessage[]): void;
  endStream(): void;
}

interface StoredEvent {
  stream: ResumableStream;
  position: number;
  frame: string;
  last: boolean;
  expires: number;
  next?: StoredEvent;
}

/** An event's id says where its stream lives and which requests wait on it, in case that replica is gone. */
export interface EventId {
  replica: string;
  stream: string;
  position: number;
  /** Empty for the stream that belongs to no request. */
  requests: RequestId[];
}

export function parseEventId(text: string): EventId | undefined {
  const [, stream, replica, ids, position] = /^(([\w-]+)\.\w+\.([\w-]*))\.(\d{1,15})$/.exec(text) ?? [];
  if (!stream || !replica) return undefined;
  try {
    const requests = ids ? parseJson(Buffer.from(ids, 'base64url').toString()) : [];
    return Array.isArray(requests) ? { replica, stream, position: Number(position), requests } : undefined;
  } catch {
    return undefined;
  }
}

export class ResumableStream {
  readonly id: string;
  readonly sessionId: string;
  sink: EventSink | undefined;
  /** Of the latest event. */
  position = 0;
  /** Events up to here are no longer kept. */
  forgotten = 0;
  ended = false;
  readonly #store: EventStore;

  constructor(store: EventStore, id: string, sessionId: string) {
    this.#store = store;
    this.id = id;
    this.sessionId = sessionId;
  }

  /** Gives the client an id to resume from before there is anything to say. */
  prime(): void {
    this.sink?.push(`id: ${this.id}.${this.position}\n${PRIMING}`);
  }

  write(event: string, message?: RpcMessage | RpcMessage[], last = false): void {
    const frame = event && `id: ${this.id}.${++this.position}\n${event}`;
    this.#store.keep(this, frame, last);
    if (frame) this.sink?.push(frame, message);
  }

  end(event = '', message?: RpcMessage | RpcMessage[]): void {
    this.ended = true;
    this.write(event, message, true);
    this.sink?.endStream();
    this.sink = undefined;
  }

  /** Moves the stream to a new connection, starting after `position`. */
  resume(sink: EventSink, position: number): void {
    this.sink?.endStream();
    this.sink = this.ended ? undefined : sink;
    for (const frame of this.#store.framesAfter(this, position)) sink.push(frame);
    if (this.ended) sink.endStream();
  }
}

export class EventStore {
  readonly #replica: string;
  readonly #maxBytes: number;
  readonly #streams = new Map<string, ResumableStream>();
  #oldest: StoredEvent | undefined;
  #newest: StoredEvent | undefined;
  #bytes = 0;
  #opened = 0;

  constructor(replica: string, maxBytes: number) {
    this.#replica = replica;
    this.#maxBytes = maxBytes;
  }

  open(sessionId: string, requests: RequestId[]): ResumableStream {
    const ids = requests.length > 0 ? Buffer.from(stringifyJson(requests)).toString('base64url') : '';
    // Ids too long for a header go as `[null]`.
    const id = `${this.#replica}.${(this.#opened++).toString(36)}.${ids.length > MAX_ENCODED_IDS ? 'W251bGxd' : ids}`;
    const stream = new ResumableStream(this, id, sessionId);
    this.#streams.set(id, stream);
    return stream;
  }

  find(sessionId: string, id: string): ResumableStream | undefined {
    const stream = this.#streams.get(id);
    return stream?.sessionId === sessionId ? stream : undefined;
  }

  keep(stream: ResumableStream, frame: string, last: boolean): void {
    const event: StoredEvent = { stream, position: stream.position, frame, last, expires: Date.now() + RETENTION };
    if (frame.length + EVENT_OVERHEAD > this.#maxBytes) {
      this.#forget(event);
      return;
    }
    if (this.#newest) this.#newest.next = event;
    else this.#oldest = event;
    this.#newest = event;
    this.#bytes += frame.length + EVENT_OVERHEAD;
    this.trim();
  }

  trim(): void {
    const now = Date.now();
    for (let event = this.#oldest; event && (this.#bytes > this.#maxBytes || event.expires < now); event = event.next) {
      this.#bytes -= event.frame.length + EVENT_OVERHEAD;
      this.#forget(event);
      this.#oldest = event.next;
    }
    if (!this.#oldest) this.#newest = undefined;
  }

  #forget({ stream, position, last }: StoredEvent): void {
    stream.forgotten = Math.max(stream.forgotten, position);
    if (last) this.#streams.delete(stream.id);
  }

  framesAfter(stream: ResumableStream, position: number): string[] {
    const frames: string[] = [];
    for (let event = this.#oldest; event; event = event.next) {
      if (event.stream === stream && event.position > position && event.frame) frames.push(event.frame);
    }
    return frames;
  }
}
