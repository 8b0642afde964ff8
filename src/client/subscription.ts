import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { LocalError } from '../platform/errors.js';
import type { SubscriptionFilter } from '../protocol/types.js';
import type { Connection, RequestOptions } from '../rpc/connection.js';
import type { Notify } from '../rpc/service.js';

const FIRST_RETRY = 250;
const LONGEST_RETRY = 30_000;

export interface Subscription extends Disposable {
  /** The part of the filter that the server agreed to. */
  readonly granted: SubscriptionFilter;
  close(): void;
}

const ends = new WeakMap<Connection, AbortSignal>();

/** A promise never lets go of a listener, so waiting on `closed` would keep each subscription as long as its connection. */
function endOf(connection: Connection): AbortSignal {
  const known = ends.get(connection);
  if (known) return known;
  const end = new AbortController();
  setMaxListeners(0, end.signal);
  ends.set(connection, end.signal);
  void connection.closed.then(() => end.abort());
  return end.signal;
}

/** Nothing is replayed after a break, so everything watched counts as changed. */
function announceEverything(granted: SubscriptionFilter, notify: Notify): void {
  for (const list of ['tools', 'prompts', 'resources'] as const) {
    if (granted[`${list}ListChanged`]) notify(`notifications/${list}/list_changed`, {});
  }
  for (const uri of granted.resourceSubscriptions ?? []) notify('notifications/resources/updated', { uri });
}

/** Resolves once the server has agreed, and listens again after a break until it or the connection is closed. */
export function subscribe(
  connection: Connection,
  filter: SubscriptionFilter,
  notify: Notify,
  { signal, background }: Pick<RequestOptions, 'signal' | 'background'>,
): Promise<Subscription> {
  const stop = new AbortController();
  const close = (): void => stop.abort(signal?.reason);
  if (signal?.aborted) close();
  signal?.addEventListener('abort', close, { signal: stop.signal });
  endOf(connection).addEventListener('abort', close, { signal: stop.signal });

  return new Promise((resolve, reject) => {
    let established = false;
    let delay = FIRST_RETRY;
    const onNotification: Notify = (method, params) => {
      if (method !== 'notifications/subscriptions/acknowledged') return notify(method, params);
      const granted = (params?.notifications ?? {}) as SubscriptionFilter;
      if (established) announceEverything(granted, notify);
      established = true;
      resolve({ granted, close, [Symbol.dispose]: close });
    };
    const options = { signal: stop.signal, background, onNotification, timeout: Infinity, maxTotalTimeout: Infinity };

    void (async () => {
      while (!stop.signal.aborted) {
        const started = performance.now();
        const failure = await connection.request('subscriptions/listen', { notifications: filter }, options).then(
          () => new LocalError('closed', 'The server ended the subscription without accepting it.'),
          (error: unknown) => error,
        );
        if (!established) {
          reject(failure);
          return close();
        }
        delay = performance.now() - started > LONGEST_RETRY ? FIRST_RETRY : Math.min(delay * 2, LONGEST_RETRY);
        await sleep(delay, undefined, { signal: stop.signal, ref: !background }).catch(() => {});
      }
      reject(stop.signal.reason);
    })();
  });
}
