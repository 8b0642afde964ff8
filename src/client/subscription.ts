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

const closersByConnection = new WeakMap<Connection, Set<() => void>>();

/** A promise never lets go of a listener, so waiting on `closed` would keep each subscription as long as its connection. */
function closersOf(connection: Connection): Set<() => void> {
  const known = closersByConnection.get(connection);
  if (known) return known;
  const closers = new Set<() => void>();
  closersByConnection.set(connection, closers);
  void connection.closed.then(() => {
    for (const close of closers) close();
  });
  return closers;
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
  const closers = closersOf(connection);
  // Removed by hand: with the `signal` option of addEventListener, Node 20 keeps them as long as their target.
  const close = (): void => {
    closers.delete(close);
    signal?.removeEventListener('abort', close);
    stop.abort(signal?.reason);
  };
  closers.add(close);
  signal?.addEventListener('abort', close);
  if (signal?.aborted) close();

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
