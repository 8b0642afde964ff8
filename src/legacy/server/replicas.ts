// One session on many replicas. What the client settled is a record in shared state; what it says in passing is
// published to whichever replica has a use for it.
import { setTimeout as delay } from 'node:timers/promises';
import { parseJson, stringifyJson } from '../../platform/json.js';
import type { SharedState } from '../../platform/shared-state.js';
import type { Params, RequestId, RpcMessage } from '../../protocol/types.js';
import { BusyError } from '../../rpc/busy.js';
import type { HttpReply } from '../../rpc/http-reply.js';
import { requestIds } from './batch.js';
import type { Handshake } from './handshake.js';
import type { HttpSession, Sender } from './http-session.js';
import type { Preference, SessionPeers } from './session.js';

/** Part of every key and channel, so that replicas with another format never misread each other. */
export const FORMAT = 'v1';
const URI_FIELD = 'uri:';
const RUNNING_FIELD = 'running:';
/** Longer than it takes a replica that still uses a session to renew it. */
const EVICTED_TTL = 60_000;
const FORWARD_DELAY = 100;
/** An HTTP+SSE client that is not back after this many tries has started anew, or left. */
const FORWARD_ATTEMPTS = 40;
/** For messages that were forwarded just before a hand-over began. */
const HAND_OVER_DELAY = 250;
/** The stages of a hand-over. Once it is over, the old inbox may still count as listening, but takes nothing. */
const LEAVING = { soon: 'soon', over: 'over' };

interface SessionRecord {
  transport: 'http' | 'sse';
  subject?: string;
  handshake: Handshake;
  preferences: Preference[];
}

type SessionEvent =
  | { message: RpcMessage }
  | { notice: { method: string; params?: Params } }
  | { preference: Preference }
  | { listening: true }
  | { ended: true };

const sessionKey = (id: string): string => `${FORMAT}:session:${id}`;
const inboxChannel = (id: string): string => `${FORMAT}:inbox:${id}`;

/** The cause may name hosts, which are not the caller's business. */
export async function orUnavailable<T>(work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch {
    throw new BusyError(503, 'The store that holds sessions is not available. Try again shortly.');
  }
}

/** Also renews the record. */
export async function readRecord(shared: SharedState, id: string, ttl: number): Promise<SessionRecord | undefined> {
  const fields = await orUnavailable(shared.fields(sessionKey(id), ttl));
  if (fields.opening === undefined) return undefined;
  const preferences: Preference[] = Object.keys(fields)
    .filter((name) => name.startsWith(URI_FIELD))
    .map((name) => ({ uri: name.slice(URI_FIELD.length), subscribed: true }));
  if (fields.logLevel) preferences.push({ logLevel: fields.logLevel });
  return { ...(parseJson(fields.opening, Infinity) as SessionRecord), preferences };
}

/**
 * Hands an HTTP+SSE message to the replica that has the session's stream, and returns whether one took it. If that
 * replica is leaving or gone, waits for the client to reconnect to another.
 */
export async function forward(shared: SharedState, id: string, value: unknown, reply: HttpReply): Promise<boolean> {
  const { identity, countedBytes } = reply;
  const deadline = Date.now() + reply.replies.limits.drainTimeout;
  reply.onSlow = () => {};
  reply.hold();
  for (let attempts = 0; attempts < FORWARD_ATTEMPTS && reply.state === 'waiting'; await delay(FORWARD_DELAY)) {
    const { opening, leaving } = await orUnavailable(shared.fields(sessionKey(id)));
    const record = opening === undefined ? undefined : (parseJson(opening, Infinity) as SessionRecord);
    if (record?.transport !== 'sse' || record.subject !== identity?.subject) return false;
    if (leaving === LEAVING.soon && Date.now() < deadline && requestIds(value).length > 0) continue;
    const letter = leaving !== LEAVING.over && stringifyJson({ value, identity, countedBytes });
    if (letter && (await orUnavailable(shared.publish(inboxChannel(id), letter)))) return true;
    attempts++;
  }
  return false;
}

/** Ties this replica's copy of a session to the others. */
export class SessionLink implements SessionPeers {
  readonly #shared: SharedState;
  readonly #session: HttpSession;
  readonly #key: string;
  readonly #ttl: number;
  readonly #onEnded: () => void;
  readonly #name = crypto.randomUUID();
  readonly #subscriptions: (() => void)[] = [];
  #closed = false;
  #leaving = false;
  /** Counts changes of preference, so that a record read before one does not undo it. */
  #changes = 0;

  constructor(shared: SharedState, session: HttpSession, onEnded: () => void) {
    this.#shared = shared;
    this.#session = session;
    this.#key = sessionKey(session.id);
    this.#ttl = session.context.dispatcher.limits.sessionIdleTimeout;
    this.#onEnded = onEnded;
  }

  async #subscribe(channel: string, listener: (value: unknown) => void, onGap?: () => Promise<unknown>): Promise<void> {
    // The envelope adds a level to a message that has passed the depth check already.
    const onText = (text: string): void => void (this.#closed || listener(parseJson(text, Infinity)));
    const stop = await orUnavailable(this.#shared.subscribe(channel, onText, () => onGap?.().catch(() => {})));
    if (this.#closed) stop();
    else this.#subscriptions.push(stop);
  }

  join(): Promise<void> {
    const hear = (value: unknown): void => {
      const event = value as SessionEvent & { from: string };
      if (event.from !== this.#name) this.#onEvent(event);
    };
    return this.#subscribe(this.#key, hear, () => this.#catchUp());
  }

  /** After an outage of the store, which may have lost its data. */
  async #catchUp(): Promise<void> {
    // A Streamable HTTP client starts anew when its next request gets 404. An HTTP+SSE one would not.
    if ((await this.refresh()) || this.#session.transport === 'http') return;
    await Promise.all([this.save(), ...this.#session.preferences.map((preference) => this.remember(preference))]);
  }

  #onEvent(event: SessionEvent): void {
    const session = this.#session;
    session.lastActive = Date.now();
    if ('message' in event) session.take(event.message);
    else if ('notice' in event) session.announce(event.notice.method, event.notice.params);
    else if ('preference' in event) {
      this.#changes++;
      session.adopt([event.preference]);
    } else if ('listening' in event && session.transport === 'http') session.stopListening();
    else this.#onEnded();
  }

  async #publish(event: SessionEvent): Promise<void> {
    await orUnavailable(this.#shared.publish(this.#key, stringifyJson({ ...event, from: this.#name })));
  }

  /** Tells the replica that had the listening stream to let go of it. */
  announceListening(): Promise<void> {
    return this.#publish({ listening: true });
  }

  /** Receives the HTTP+SSE messages that reach other replicas. */
  async openInbox(): Promise<void> {
    await this.#subscribe(inboxChannel(this.#session.id), (letter) => {
      const { value, ...sender } = letter as Sender & { value: unknown };
      this.#session.receiveSse(value, sender);
    });
    await orUnavailable(this.#shared.setField(this.#key, 'leaving', undefined, this.#ttl));
  }

  /** Notes HTTP+SSE requests in the record until the returned function runs, in case this replica dies first. */
  markRunning(requests: RequestId[]): () => void {
    const field = RUNNING_FIELD + stringifyJson(requests);
    this.#setQuietly(field, '1');
    return () => this.#setQuietly(field, undefined);
  }

  /** The HTTP+SSE requests that the session's last replica left unanswered. */
  async takeUnanswered(): Promise<RequestId[]> {
    const fields = await orUnavailable(this.#shared.fields(this.#key));
    const marks = Object.keys(fields).filter((name) => name.startsWith(RUNNING_FIELD));
    for (const mark of marks) this.#setQuietly(mark, undefined);
    return marks.flatMap((mark) => parseJson(mark.slice(RUNNING_FIELD.length)) as RequestId[]);
  }

  #setQuietly(field: string, value: string | undefined): void {
    this.#shared.setField(this.#key, field, value, this.#ttl).catch(() => {});
  }

  /** Has other replicas hold back new HTTP+SSE requests, and lets the client go once its running ones are answered. */
  async handOver(): Promise<void> {
    const { calls } = this.#session;
    const mark = async (stage: string): Promise<void> => {
      if (!this.#closed) await this.#shared.setField(this.#key, 'leaving', stage, this.#ttl).catch(() => {});
    };
    this.#leaving = true;
    // A request may still come straight to this replica, and then needs the inbox for its questions.
    do {
      await mark(LEAVING.soon);
      do await delay(HAND_OVER_DELAY, undefined, { ref: false });
      while (calls.size > 0);
      await mark(LEAVING.over);
    } while (calls.size > 0);
    this.#leaving = false;
    this.#onEnded();
  }

  save(): Promise<void> {
    const { transport, subject, handshake } = this.#session;
    const opening = stringifyJson({ transport, subject, handshake });
    return orUnavailable(this.#shared.setField(this.#key, 'opening', opening, this.#ttl));
  }

  /** Catches up with the record. Returns false if the session has ended; with the store down, it goes on as it is. */
  async refresh(): Promise<boolean> {
    const changes = this.#changes;
    const record = await readRecord(this.#shared, this.#session.id, this.#ttl).catch(() => null);
    if (record && changes === this.#changes) this.#session.adopt(record.preferences, true);
    return record !== undefined;
  }

  renew(ttl = this.#ttl): void {
    this.#shared.fields(this.#key, ttl).catch(() => {});
  }

  /** Lets the record go soon, unless another replica is using the session. */
  evict(): void {
    this.renew(Math.min(EVICTED_TTL, this.#ttl));
  }

  async remember(preference: Preference): Promise<void> {
    const [field, value] =
      'uri' in preference
        ? [URI_FIELD + preference.uri, preference.subscribed ? '1' : undefined]
        : ['logLevel', preference.logLevel];
    await orUnavailable(this.#shared.setField(this.#key, field, value, this.#ttl));
    this.#changes++;
    await this.#publish({ preference });
  }

  relay(message: RpcMessage): Promise<void> {
    return this.#publish({ message });
  }

  announce(method: string, params: Params | undefined): Promise<void> {
    return this.#publish({ notice: { method, params } });
  }

  /** Ends the session on every replica. */
  async end(): Promise<void> {
    await orUnavailable(this.#shared.delete(this.#key));
    await this.#publish({ ended: true });
  }

  close(): void {
    this.#closed = true;
    if (this.#leaving) this.#setQuietly('leaving', undefined);
    for (const stop of this.#subscriptions.splice(0)) stop();
  }
}
