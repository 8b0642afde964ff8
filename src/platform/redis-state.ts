import type { createClient } from 'redis';
import { LocalError, messageOf, UsageError } from './errors.js';
import type { SharedState } from './shared-state.js';

type Client = ReturnType<typeof createClient>;
type Listener = (message: string) => void;

export interface RedisStateOptions {
  /** Starts every key and channel. Different servers on one Redis need different ones. Default `tooldock:`. */
  prefix?: string;
  /** Milliseconds for Redis to answer. Default 2 s. */
  timeout?: number;
  /** Told when Redis is lost (with the cause) and when it is back. By default, a line on stderr. */
  onStatus?(error: Error | undefined): void;
}

interface Clients {
  commands: Client;
  subscriber: Client;
}

const LONGEST_RECONNECT_DELAY = 1000;
/** Commands that a Redis which has stopped answering may pile up. */
const MAX_QUEUE = 100_000;

const CLAIM = `local standing = redis.call('GET', KEYS[1])
if standing then return standing end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return ARGV[1]`;
const INCREMENT = `local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
return count`;

const wholeTtl = (ttl: number): number => Math.min(Math.max(1, Math.ceil(ttl)), Number.MAX_SAFE_INTEGER);

/** Shared state in Redis or Valkey. While that is down, every operation fails at once; it reconnects by itself. */
export class RedisState implements SharedState {
  readonly #url: string;
  /** Without the password. */
  readonly #label: string;
  readonly #prefix: string;
  readonly #timeout: number;
  readonly #onStatus: (error: Error | undefined) => void;
  readonly #listeners = new Map<string, { all: Set<Listener>; subscribed: Promise<void> }>();
  #clients: Promise<Clients> | undefined;
  #failure: Error | undefined;
  #closed = false;

  constructor(url: string, { prefix = 'tooldock:', timeout = 2000, onStatus }: RedisStateOptions = {}) {
    const parsed = URL.parse(url);
    if (!parsed || !/^rediss?:$/.test(parsed.protocol)) {
      throw new UsageError('A Redis URL starts with redis:// or rediss://, as in redis://127.0.0.1:6379');
    }
    this.#url = url;
    this.#label = `Redis at ${parsed.host}`;
    this.#prefix = prefix;
    this.#timeout = timeout;
    this.#onStatus = onStatus ?? ((error) => console.error(error?.message ?? `${this.#label} is back`));
  }

  /** Resolves if Redis answers now: for a check at start-up, or a readiness route. */
  async ping(): Promise<void> {
    await this.#run(({ commands }) => commands.ping());
  }

  async #connect(): Promise<Clients> {
    const redis = await import('redis').catch((cause) => {
      throw new UsageError('Sharing state through Redis needs its client. Run: npm install redis', { cause });
    });
    const commands: Client = redis.createClient({
      url: this.#url,
      disableOfflineQueue: true,
      commandsQueueMaxLength: MAX_QUEUE,
      socket: {
        connectTimeout: this.#timeout,
        reconnectStrategy: (attempts) => !this.#closed && Math.min(50 * 2 ** attempts, LONGEST_RECONNECT_DELAY),
      },
    });
    const subscriber = commands.duplicate();
    // The first attempt is waited for; later ones go on in the background.
    const firstAttempts = [commands, subscriber].map((client) => {
      client.on('error', (error) => this.#setStatus(this.#unreachable(error)));
      client.on('ready', () => commands.isReady && subscriber.isReady && this.#setStatus(undefined));
      return new Promise((resolve) => {
        client.once('error', resolve).connect().then(resolve, resolve);
        setTimeout(resolve, this.#timeout).unref();
      });
    });
    await Promise.all(firstAttempts);
    return { commands, subscriber };
  }

  #unreachable(cause: unknown): LocalError {
    const why = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
    return new LocalError('network', `${this.#label} is not available: ${why}`, { cause });
  }

  #setStatus(error: Error | undefined): void {
    const changed = !error !== !this.#failure;
    this.#failure = error;
    if (changed && !this.#closed) this.#onStatus(error);
  }

  async #run<T>(operation: (clients: Clients) => Promise<T>): Promise<T> {
    if (this.#closed) throw new LocalError('closed', `The connection to ${this.#label} was closed`);
    this.#clients ??= this.#connect();
    const clients = await this.#clients;
    if (!clients.commands.isReady || !clients.subscriber.isReady) {
      throw this.#failure ?? this.#unreachable('still connecting');
    }
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        const message = `${this.#label} did not answer within ${this.#timeout} ms (setting: timeout)`;
        reject(new LocalError('timeout', message, { outcomeUnknown: true }));
      }, this.#timeout);
      operation(clients)
        .then(resolve, (error) => reject(this.#unreachable(error)))
        .finally(() => clearTimeout(timer));
    });
  }

  async get(key: string): Promise<string | undefined> {
    return (await this.#run(({ commands }) => commands.get(this.#prefix + key))) ?? undefined;
  }

  async set(key: string, value: string, ttl: number): Promise<void> {
    await this.#run(({ commands }) => commands.pSetEx(this.#prefix + key, wholeTtl(ttl), value));
  }

  async claim(key: string, value: string, ttl: number): Promise<string> {
    const input = { keys: [this.#prefix + key], arguments: [value, String(wholeTtl(ttl))] };
    return String(await this.#run(({ commands }) => commands.eval(CLAIM, input)));
  }

  async delete(key: string): Promise<void> {
    await this.#run(({ commands }) => commands.del(this.#prefix + key));
  }

  async increment(key: string, ttl: number): Promise<number> {
    const input = { keys: [this.#prefix + key], arguments: [String(wholeTtl(ttl))] };
    return Number(await this.#run(({ commands }) => commands.eval(INCREMENT, input)));
  }

  async setField(key: string, field: string, value: string | undefined, ttl: number): Promise<void> {
    const name = this.#prefix + key;
    await this.#run(({ commands }) => {
      const change =
        value === undefined ? commands.multi().hDel(name, field) : commands.multi().hSet(name, field, value);
      return change.pExpire(name, wholeTtl(ttl)).exec();
    });
  }

  async fields(key: string, ttl?: number): Promise<Record<string, string>> {
    const name = this.#prefix + key;
    const [fields] = await this.#run(({ commands }) =>
      Promise.all([commands.hGetAll(name), ttl !== undefined && commands.pExpire(name, wholeTtl(ttl))]),
    );
    return { ...fields };
  }

  async publish(channel: string, message: string): Promise<boolean> {
    return (await this.#run(({ commands }) => commands.publish(this.#prefix + channel, message))) > 0;
  }

  /** One Redis subscription serves all local listeners of a channel, and is renewed after a reconnect. */
  async subscribe(channel: string, listener: Listener): Promise<() => void> {
    const name = this.#prefix + channel;
    const entry = this.#listeners.get(name) ?? {
      all: new Set<Listener>(),
      subscribed: this.#run(({ subscriber }) => subscriber.subscribe(name, this.#deliver)),
    };
    this.#listeners.set(name, entry);
    entry.all.add(listener);
    const stop = (): void => {
      if (!entry.all.delete(listener) || entry.all.size > 0) return;
      this.#listeners.delete(name);
      this.#unsubscribe(name);
    };
    try {
      await entry.subscribed;
    } catch (error) {
      stop();
      throw error;
    }
    return stop;
  }

  readonly #deliver = (message: string, name: string): void => {
    const entry = this.#listeners.get(name);
    if (!entry) this.#unsubscribe(name);
    for (const listener of [...(entry?.all ?? [])]) listener(message);
  };

  /** A subscription left behind would make `publish` report a listener, so this is tried until it works. */
  #unsubscribe(name: string): void {
    if (this.#closed || this.#listeners.has(name)) return;
    this.#run(({ subscriber }) => subscriber.unsubscribe(name)).catch(() => {
      setTimeout(() => this.#unsubscribe(name), LONGEST_RECONNECT_DELAY).unref();
    });
  }

  async close(): Promise<void> {
    // What was sent before gets its answer first.
    if (this.#clients) await this.ping().catch(() => {});
    this.#closed = true;
    const clients = await this.#clients?.catch(() => undefined);
    for (const client of Object.values(clients ?? {}) as Client[]) if (client.isOpen) client.destroy();
  }
}
