// Keeps every process subscribed to the resources that callers watch, through restarts and on every replica.
import type { Client } from '../client/client.js';
import { isReplicated, type SharedState } from '../platform/shared-state.js';
import { atMost } from '../platform/timers.js';
import { Channel } from './channel.js';
import type { Fleet } from './fleet.js';

const CHANNEL = 'gateway-v1:watches';
const ANNOUNCE_INTERVAL = 10_000;
const REMOTE_LIFETIME = 3.5 * ANNOUNCE_INTERVAL;
const SUBSCRIBE_PATIENCE = 5000;

/** Names one resource of one owner's processes, in the same way on every replica. */
export const watchKey = (server: string, owner: string, uri: string): string => JSON.stringify([server, owner, uri]);

interface Watch {
  listeners: number;
  /** Until when another replica wants it. A call that lands here changes the resource in a process here. */
  wantedUntil: number;
  subscriptions: Map<Client, { stop: AbortController; granted: Promise<boolean> }>;
}

export class Watches {
  readonly #fleet: Fleet;
  readonly #shared: SharedState;
  readonly #onUpdate: (key: string, local: boolean) => void;
  readonly #watches = new Map<string, Watch>();
  readonly #channel: Channel | undefined;
  readonly #timer: NodeJS.Timeout | undefined;

  constructor(fleet: Fleet, shared: SharedState, onUpdate: (key: string, local: boolean) => void) {
    this.#fleet = fleet;
    this.#shared = shared;
    this.#onUpdate = onUpdate;
    if (!isReplicated(shared)) return;
    this.#channel = new Channel(shared, CHANNEL, (text) => this.#hear(JSON.parse(text)));
    this.#timer = setInterval(() => {
      this.#announce([...this.#watches].flatMap(([key, { listeners }]) => (listeners > 0 ? [key] : [])));
      this.renew();
    }, ANNOUNCE_INTERVAL).unref();
  }

  /** Resolves, once the running processes have answered, to the keys that they refused. Call `remove` with all. */
  async add(keys: string[]): Promise<Set<string>> {
    this.#announce(keys.filter((key) => this.#watch(key).listeners++ === 0));
    const refused = new Set<string>();
    const answered = keys.map(async (key) => {
      const grants = await Promise.all(this.#follow(key));
      if (grants.length > 0 && !grants.includes(true)) refused.add(key);
    });
    await atMost(SUBSCRIBE_PATIENCE, Promise.all(answered));
    return refused;
  }

  remove(keys: string[]): void {
    for (const key of keys) {
      this.#watch(key).listeners--;
      this.#follow(key);
    }
  }

  /** After a process has started or stopped. */
  renew(): void {
    for (const key of this.#watches.keys()) this.#follow(key);
  }

  close(): void {
    clearInterval(this.#timer);
    this.#channel?.close();
  }

  #watch(key: string): Watch {
    const watch = this.#watches.get(key) ?? { listeners: 0, wantedUntil: 0, subscriptions: new Map() };
    this.#watches.set(key, watch);
    return watch;
  }

  #announce(keys: string[]): void {
    const local = keys.filter((key) => this.#fleet.get(JSON.parse(key)[0])?.local);
    if (this.#channel && local.length > 0) this.#shared.publish(CHANNEL, JSON.stringify(local)).catch(() => {});
  }

  #hear(keys: string[]): void {
    for (const key of keys) {
      this.#watch(key).wantedUntil = Date.now() + REMOTE_LIFETIME;
      this.#follow(key);
    }
  }

  /** Makes the subscriptions match the processes that run now. */
  #follow(key: string): Promise<boolean>[] {
    const { listeners, wantedUntil, subscriptions } = this.#watch(key);
    const [name, owner, uri] = JSON.parse(key) as [string, string, string];
    const wanted = listeners > 0 || wantedUntil > Date.now();
    const upstream = wanted ? this.#fleet.get(name) : undefined;
    const servers = upstream?.existingPool(owner)?.servers ?? [];
    const clients = servers.flatMap(({ client }) => (client?.server.capabilities.resources?.subscribe ? [client] : []));
    for (const [client, { stop }] of subscriptions) {
      if (clients.includes(client)) continue;
      stop.abort();
      subscriptions.delete(client);
    }
    for (const client of clients.filter((each) => !subscriptions.has(each))) {
      const stop = new AbortController();
      const notify = (method: string): void => {
        if (method === 'notifications/resources/updated') this.#onUpdate(key, upstream?.local === true);
      };
      const options = { signal: stop.signal, background: true };
      const granted = client.subscribe({ resourceSubscriptions: [uri] }, notify, options);
      subscriptions.set(client, {
        stop,
        granted: granted.then(
          ({ granted }) => Boolean(granted.resourceSubscriptions?.length),
          () => false,
        ),
      });
    }
    if (!wanted) this.#watches.delete(key);
    return [...subscriptions.values()].map(({ granted }) => granted);
  }
}
