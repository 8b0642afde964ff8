// HTTP+SSE, from 2024-11-05: every answer comes on one stream, and the session lasts as long as that does.
import { LocalError, messageOf } from '../../platform/errors.js';
import { timerDelay } from '../../platform/timers.js';
import { POST_HEADERS } from '../../rpc/http-endpoint.js';
import { HttpRefusal } from '../../rpc/http-refusal.js';
import { isEventStream, Trip } from '../../rpc/http-trip.js';
import { discard, NOTIFICATION_LIMIT, SessionWire } from './session-wire.js';

interface Stream {
  trip: Trip;
  /** Where its messages are posted. */
  url: URL;
  /** The calls that the server has taken, and whose answers are due on it. */
  due: Set<Trip>;
  /** Why it ended. */
  loss?: unknown;
}

export class SseWire extends SessionWire {
  readonly transport = 'sse';
  #stream: Stream | undefined;
  #listening: Trip | undefined;

  protected async prepare(background: boolean): Promise<void> {
    this.leave();
    const { name: server, limits } = this.caller.setup;
    const { generation } = this;
    const trip = new Trip(this.caller);
    const due = new Set<Trip>();
    trip.background = background;
    trip.opensSession = true;
    this.#listening = trip;
    // The first stream is under the limit of the start as a whole.
    const timer = generation > 1 ? setTimeout(() => trip.cancel(), timerDelay(limits.startTimeout)).unref() : undefined;
    try {
      const response = await this.endpoint.send({ method: 'GET', headers: { accept: 'text/event-stream' } }, trip);
      if (!isEventStream(response)) throw new HttpRefusal(server, response.statusCode ?? 0, 'no event stream');
      const address = await new Promise<string>((resolve, reject) => {
        trip.onEndpoint = resolve;
        const ended = (cause: unknown): void => {
          const error = cause ?? new LocalError('network', `${server} ended its event stream.`, { server });
          reject(error);
          trip.cancel();
          if (this.#stream?.trip === trip) this.#stream.loss = error;
          this.#failAll(due, error);
          void this.reopenQuietly(generation);
        };
        trip.read(response).then(ended, ended);
      });
      this.#stream = { trip, due, url: this.#messageUrl(address) };
      response.socket?.unref();
    } catch (error) {
      trip.cancel();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  protected async post(body: string, trip: Trip): Promise<void> {
    const { call } = trip;
    const stream = this.#stream;
    if (!stream || stream.trip.cancelled) throw new HttpRefusal(this.caller.setup.name, 404, 'its event stream ended');
    const { url, due } = stream;
    let accepted = false;
    if (call) {
      call.onSettled = () => {
        due.delete(trip);
        // The answer can overtake the 202, and dropping the request at once would cost its socket.
        if (!accepted) setTimeout(() => accepted || trip.cancel(), 1000).unref();
      };
    }
    const idleTimeout = call ? undefined : NOTIFICATION_LIMIT;
    // If the stream ends meanwhile, a 404 here still proves that the call has not run, and may go to a new session.
    discard(await this.endpoint.send({ method: 'POST', url, headers: POST_HEADERS, body, idleTimeout }, trip));
    accepted = true;
    if (call && !call.settled) due.add(trip);
    if (stream.trip.cancelled) this.#failAll(due, stream.loss ?? 'Its session ended.');
  }

  protected leave(): void {
    this.#listening?.cancel();
  }

  /** Credentials go wherever this says, so it may not leave the origin. */
  #messageUrl(address: string): URL {
    const base = this.endpoint.url;
    const url = URL.canParse(address, base.href) ? new URL(address, base) : undefined;
    if (url?.origin === base.origin) return url;
    const { name: server } = this.caller.setup;
    const message = `${server} wants its messages sent to another origin (${url?.origin}), which is refused.`;
    throw new LocalError('bad_response', message, { server });
  }

  #failAll(due: Set<Trip>, cause: unknown): void {
    const code = cause instanceof LocalError ? cause.code : 'network';
    for (const trip of due) trip.finish(new LocalError(code, messageOf(cause), { cause, outcomeUnknown: true }));
  }
}
