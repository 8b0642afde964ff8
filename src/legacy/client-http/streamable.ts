// Streamable HTTP as it was from 2025-03-26 to 2025-11-25: sessions, a listening stream and resumption.
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { LocalError, messageOf } from '../../platform/errors.js';
import { atMost } from '../../platform/timers.js';
import type { Result } from '../../protocol/types.js';
import { POST_HEADERS } from '../../rpc/http-endpoint.js';
import { HttpRefusal } from '../../rpc/http-refusal.js';
import { isEventStream, Trip } from '../../rpc/http-trip.js';
import { Backoff } from './backoff.js';
import { COURTESY_LIMIT, discard, isUnknownSession, NOTIFICATION_LIMIT, SessionWire } from './session-wire.js';

/** A server drops what it has to say before the listening stream is open, yet some never send its headers. */
const LISTEN_PATIENCE = 250;
const MAX_RESUME_FAILURES = 5;

const isBreak = (error: unknown): boolean => error instanceof LocalError && error.code === 'network';

/** 409 means that the server has not yet noticed the loss of the stream that this one replaces. */
const isPassing = (error: unknown): boolean =>
  error instanceof HttpRefusal ? error.status >= 502 || [408, 409, 429].includes(error.status) : isBreak(error);

export class StreamableWire extends SessionWire {
  readonly transport = 'http';
  #session: OutgoingHttpHeaders = {};
  #listening: Trip | undefined;

  protected prepare(): void {
    this.#listening?.cancel();
    this.#session = {};
  }

  protected override opened({ protocolVersion }: Result): void {
    if (!/^[\w.-]+$/.test(String(protocolVersion ?? ''))) return;
    this.#session = { ...this.#session, 'mcp-protocol-version': String(protocolVersion) };
  }

  protected override ready(): Promise<void> {
    const opened = new Promise<void>((resolve) => void this.#listen(resolve).finally(resolve));
    return atMost(LISTEN_PATIENCE, opened);
  }

  protected async post(body: string, trip: Trip): Promise<void> {
    const { call } = trip;
    const headers = { ...POST_HEADERS, ...this.#session };
    let session = this.#session;
    const idleTimeout = call ? undefined : NOTIFICATION_LIMIT;
    const response = await this.endpoint.send({ method: 'POST', headers, body, idleTimeout }, trip);
    if (!call) return discard(response);
    const id = call.method === 'initialize' && response.headers['mcp-session-id'];
    if (id) session = this.#session = { 'mcp-session-id': id };
    try {
      await trip.read(response);
    } catch (error) {
      if (!trip.lastEventId || !isBreak(error)) return trip.finish(error);
    }
    if (!call.settled && trip.lastEventId) await this.#resume(trip, session);
    trip.finish();
  }

  protected async leave(): Promise<void> {
    this.#listening?.cancel();
    if (!this.#session['mcp-session-id']) return;
    const trip = new Trip(this.caller);
    await atMost(COURTESY_LIMIT, this.endpoint.send({ method: 'DELETE', headers: this.#session }, trip).then(discard));
    trip.cancel();
  }

  async #get(trip: Trip, session: OutgoingHttpHeaders): Promise<IncomingMessage> {
    const headers = { ...session, accept: 'text/event-stream' };
    const resuming = trip.lastEventId && { 'last-event-id': Buffer.from(trip.lastEventId).toString('latin1') };
    const response = await this.endpoint.send({ method: 'GET', headers: { ...headers, ...resuming } }, trip);
    if (isEventStream(response)) return response;
    response.destroy();
    throw new HttpRefusal(this.caller.setup.name, response.statusCode ?? 0, 'no event stream');
  }

  /** Asks for the rest of a call's stream. The call itself is never sent again. */
  async #resume(trip: Trip, session: OutgoingHttpHeaders): Promise<void> {
    const backoff = new Backoff();
    for (let failures = 0; !trip.call?.settled; ) {
      const resumedAt = trip.lastEventId;
      await backoff.wait(trip.retry);
      try {
        const response = await this.#get(trip, session);
        failures = 0;
        await trip.read(response);
      } catch (cause) {
        if (isPassing(cause) && ++failures < MAX_RESUME_FAILURES) continue;
        const message = `Its stream broke off and could not be resumed. ${messageOf(cause)}`;
        const code = cause instanceof LocalError && cause.code === 'limit' ? 'limit' : 'network';
        return trip.finish(new LocalError(code, message, { cause, outcomeUnknown: true }));
      }
      if (trip.retry !== undefined || trip.lastEventId !== resumedAt) backoff.reset();
    }
  }

  /** Keeps a stream open for what the server says of its own accord, if it offers one. */
  async #listen(onAnswer: () => void): Promise<void> {
    const [session, generation] = [this.#session, this.generation];
    const trip = new Trip(this.caller);
    trip.background = true;
    this.#listening = trip;
    const backoff = new Backoff();
    for (let offered = false, tries = 0; !trip.cancelled && !this.closed; await backoff.wait(trip.retry)) {
      const resumedAt = trip.lastEventId;
      tries++;
      try {
        const response = await this.#get(trip, session).finally(onAnswer);
        offered = true;
        // Without an event id, nothing that the server said during the gap is replayed.
        if (tries > 1 && !resumedAt) this.announceEverything();
        await trip.read(response);
        if (trip.lastEventId !== resumedAt) backoff.reset();
      } catch (error) {
        if (isPassing(error)) continue;
        if (!offered) return;
        if (isUnknownSession(error)) return this.reopenQuietly(generation);
        // Resuming would only meet the same event, or the same refusal, again.
        trip.lastEventId = undefined;
        if (!(error instanceof HttpRefusal) && !trip.cancelled) {
          this.caller.setup.onOddity('oversized', `a message is skipped: ${messageOf(error)}`);
        }
      }
    }
  }
}
