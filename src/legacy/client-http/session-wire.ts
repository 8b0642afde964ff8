import type { IncomingMessage } from 'node:http';
import { LocalError, messageOf } from '../../platform/errors.js';
import { atMost } from '../../platform/timers.js';
import { ErrorCode, McpError } from '../../protocol/errors.js';
import type { Result } from '../../protocol/types.js';
import type { Call } from '../../rpc/call.js';
import { Caller, type CallerSetup, type Wire } from '../../rpc/caller.js';
import type { Connection } from '../../rpc/connection.js';
import type { Endpoint } from '../../rpc/http-endpoint.js';
import { HttpRefusal } from '../../rpc/http-refusal.js';
import { Trip } from '../../rpc/http-trip.js';
import { LegacyConnection } from '../client/connection.js';
import { initialize } from '../client/handshake.js';
import { RESOURCE_NOT_FOUND } from '../constants.js';
import { Backoff } from './backoff.js';

/** For what nobody should be kept waiting on: a log level, a last word before closing. */
export const COURTESY_LIMIT = 2000;
/** How long a notification or a response may go unacknowledged. */
export const NOTIFICATION_LIMIT = 10_000;
const ABOUT_THE_REQUEST: unknown[] = [ErrorCode.MethodNotFound, ErrorCode.InvalidParams, RESOURCE_NOT_FOUND];

/** Reads past a body that holds nothing of use, which frees its socket for the next request. */
export function discard(response: IncomingMessage): void {
  if (!response.complete) response.socket.unref();
  response.resume();
}

/** The server turned the request away unread, for naming a session that it does not know. */
export function isUnknownSession(error: unknown): boolean {
  if (!(error instanceof HttpRefusal)) return false;
  if (error.status === 404) return !ABOUT_THE_REQUEST.includes(error.answer?.error?.code);
  // Servers modelled on the official examples say it with a 400.
  return error.status === 400 && typeof error.answer?.id !== 'number' && /session/i.test(error.summary);
}

/** What both handshake-era HTTP transports do: hold a session, and open another when the server forgets it. */
export abstract class SessionWire implements Wire {
  abstract readonly transport: 'http' | 'sse';
  readonly caller: Caller;
  protected readonly endpoint: Endpoint;
  protected closed = false;
  /** Counts handshakes, so that late news of an old session does not end the new one. */
  protected generation = 0;
  #connection: LegacyConnection | undefined;
  #lost = true;
  #renewal: Promise<Connection> | undefined;
  #settingLevel: Promise<void> | undefined;
  readonly #notices = new Map<Trip, Promise<void>>();
  readonly #backoff = new Backoff();

  constructor(endpoint: Endpoint, setup: CallerSetup) {
    this.endpoint = endpoint;
    this.caller = new Caller(this, setup);
  }

  /** Drops what is left of the last session, and gets ready for `initialize`. */
  protected abstract prepare(background: boolean): Promise<void> | void;
  /** Learns the answer to `initialize`. */
  protected opened(_opening: Result): void {}
  /** Runs once the handshake is complete, before any other request. */
  protected async ready(): Promise<void> {}
  /** Sends one message, and sees its response through. */
  protected abstract post(text: string, trip: Trip): Promise<void>;
  protected abstract leave(): Promise<void> | void;

  /** Opens a session. Those who ask meanwhile share the one handshake. */
  open(background = false): Promise<Connection> {
    this.#renewal ??= this.#shakeHands(background).finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  send(text: string, call?: Call): void {
    const trip = new Trip(this.caller, call);
    const sending = call && call.method !== 'initialize' ? this.#postInSession(text, trip) : this.post(text, trip);
    const sent = sending.catch((error: unknown) => trip.finish(error));
    // Each message has a socket of its own, so a call could overtake the level that is meant for it.
    if (call?.method === 'logging/setLevel') this.#settingLevel = atMost(COURTESY_LIMIT, sent);
    else if (!call)
      this.#notices.set(
        trip,
        sent.finally(() => this.#notices.delete(trip)),
      );
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    await atMost(COURTESY_LIMIT, Promise.all(this.#notices.values()));
    for (const trip of this.#notices.keys()) trip.cancel();
    await this.leave();
  }

  protected announceEverything(): void {
    this.#connection?.announceEverything();
  }

  /** A listening stream found the session gone. Subscriptions need a new one, even if no call comes. */
  protected async reopenQuietly(generation: number): Promise<void> {
    if (generation !== this.generation || this.#lost) return;
    this.#lost = true;
    for (;;) {
      await this.#backoff.wait();
      if (!this.#lost || this.closed) return;
      await this.open(true).catch(() => {});
    }
  }

  async #shakeHands(background: boolean): Promise<Connection> {
    const { startTimeout } = this.caller.setup.limits;
    this.generation++;
    await this.prepare(background);
    // The first handshake is under the limit of the start as a whole.
    const timeout = this.#connection ? startTimeout : Infinity;
    const opening = await initialize(this.caller, { background, timeout, maxTotalTimeout: Infinity });
    this.opened(opening);
    if (this.#connection) this.#connection.resume(opening);
    else this.#connection = new LegacyConnection(this.caller, opening);
    // `notifications/initialized` has to arrive first.
    await Promise.all(this.#notices.values());
    await this.ready();
    this.#lost = false;
    return this.#connection;
  }

  async #postInSession(text: string, trip: Trip): Promise<void> {
    const settingLevel = this.#settingLevel;
    for (let again = false; ; again = true) {
      if (this.#lost) await this.open(trip.background).catch((error: unknown) => this.#failToReopen(error, trip));
      if (settingLevel) await settingLevel;
      const { generation } = this;
      try {
        return await this.post(text, trip);
      } catch (error) {
        if (!isUnknownSession(error)) throw error;
        if (generation === this.generation) this.#lost = true;
        if (again) throw error;
      }
    }
  }

  #failToReopen(cause: unknown, trip: Trip): never {
    const { name: server } = this.caller.setup;
    const message = `${server} lost its session, and a new one could not be opened. ${messageOf(cause)}`;
    const error = new LocalError(cause instanceof LocalError ? cause.code : 'closed', message, { server, cause });
    if (cause instanceof McpError) {
      // It may have come back speaking another revision, which only a new connection can find out.
      trip.finish(error);
      queueMicrotask(() => {
        this.caller.end(error);
        void this.close();
      });
    }
    throw error;
  }
}
