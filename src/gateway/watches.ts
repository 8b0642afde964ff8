// Keeps every process subscribed to the resources that callers watch, through restarts and on every replica.
import type { Client } from '../client/client.js';
import type { ManagedServer } from '../hub/managed-server.js';
import { Channel } from '../platform/channel.js';
import { isReplicated, type SharedState } from '../platform/shared-state.js';
import { atMost } from '../platform/timers.js';
import type { Params } from '../protocol/types.js';
import type { Fleet } from './fleet.js';

const CHANNEL = 'gateway-v1:watches';
/** From a replica that has just joined, and must know what is watched before it takes calls. */
const ROLL_CALL = '[]';
const ANNOUNCE_INTERVAL = 10_000;
const REMOTE_LIFETIME = 3.5 * ANNOUNCE_INTERVAL;
const SUBSCRIBE_PATIENCE = 5000;

/** Names one resource of one owner's processes, in the same way on every replica. */
export const watchKey = (server: string, owner: string, uri: string): string => JSON.stringify([server, owner, uri]);

type OnUpdate = (key: string, local: boolean, params: Params | undefined) => void;

interface Watch {
  listeners: number;
  /** Until when another replica wants it. A call that lands here changes the resource in a process here. */
  wantedUntil: number;
  /** Kept from stopping for being idle. */
  retained?: ManagedServer;
  subscriptions: Map<Client, { stop: AbortController; granted: Promise<boolean> }>;
}

/** A server that is not running sends no updates. */
function keepRunning(watch: Watch, server: ManagedServer | undefined): void {
  server?.retain();
  watch.retained?.release();
  watch.retained = server;
  // Its start brings the watches back here. One that keeps failing is held off by its own back-off.
  if (server && !server.client) queueMicrotask(() => server.currentTools().catch(() => {}));
}

export class Watches {
  readonly #fleet: Fleet;
  readonly #shared: SharedState;
  readonly #onUpdate: OnUpdate;
  readonly #watches = new Map<string, Watch>();
  readonly #channel: Channel | undefined;
  readonly #timer: NodeJS.Timeout;

  constructor(fleet: Fleet, shared: SharedState, onUpdate: OnUpdate) {
    this.#fleet = fleet;
    this.#shared = shared;
    this.#onUpdate = onUpdate;
    // Also tries again the servers that were held off by their back-off.
    this.#timer = setInterval(() => {
      this.#announceAll();
      this.renew();
    }, ANNOUNCE_INTERVAL).unref();
    if (!isReplicated(shared)) return;
    const hear = (text: string): void => (text === ROLL_CALL ? this.#announceAll() : this.#hear(JSON.parse(text)));
    const callRoll = (): void => void shared.publish(CHANNEL, ROLL_CALL).catch(() => {});
    this.#channel = new Channel(shared, CHANNEL, hear, callRoll);
    void this.#channel.tried.then(callRoll);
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

  #announceAll(): void {
    if (this.#channel)
      this.#announce([...this.#watches].flatMap(([key, { listeners }]) => (listeners > 0 ? [key] : [])));
  }

  #hear(keys: string[]): void {
    for (const key of keys) {
      this.#watch(key).wantedUntil = Date.now() + REMOTE_LIFETIME;
      this.#follow(key);
    }
  }

  /** Makes the subscriptions match the processes that run now. */
  #follow(key: string): Promise<boolean>[] {
    const watch = this.#watch(key);
    const { listeners, wantedUntil, subscriptions } = watch;
    const [name, owner, uri] = JSON.parse(key) as [string, string, string];
    const wanted = listeners > 0 || wantedUntil > Date.now();
    const upstream = wanted ? this.#fleet.get(name) : undefined;
    const pool = upstream && (listeners > 0 ? upstream.poolIfRoom(owner) : upstream.existingPool(owner));
    const workers = pool?.workers.filter(({ server }) => server.client?.server.capabilities.resources?.subscribe) ?? [];
    const clients = workers.map(({ server }) => server.client as Client);
    for (const worker of workers) worker.serve(worker.server.client as Client, owner);
    keepRunning(watch, pool?.main.server);
    for (const [client, { stop }] of subscriptions) {
      if (clients.includes(client)) continue;
      stop.abort();
      subscriptions.delete(client);
    }
    for (const client of clients.filter((each) => !subscriptions.has(each))) {
      const stop = new AbortController();
      const notify = (method: string, params?: Params): void => {
        if (method === 'notifications/resources/updated') this.#onUpdate(key, upstream?.local === true, params);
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
