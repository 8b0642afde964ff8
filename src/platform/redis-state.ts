import type { createClient } from 'redis';
import { LocalError, messageOf, UsageError } from './errors.js';
import type { SharedState } from './shared-state.js';

type Client = ReturnType<typeof createClient>;

interface Listener {
  onMessage(message: string): void;
  onGap?(): void;
}

interface Channel {
  listeners: Set<Listener>;
  subscribed: Promise<void>;
  /** While a parcel is being fetched, later messages wait behind it. */
  backlog?: Promise<void>;
}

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

/**
 * Redis drops a subscriber that is 32 MB behind, with all that was due to it. So a longer message than this is stored
 * as a parcel, and its key is published after a character that starts no message.
 */
const LONGEST_PUBLISHED = 65_536;
const PARCEL = '\0';
const PARCEL_TTL = { unread: 30_000, read: 5000 };

const CLAIM = `local standing = redis.call('GET', KEYS[1])
if standing then return standing end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return ARGV[1]`;
const INCREMENT = `local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
return count`;

const wholeTtl = (ttl: number): number => Math.min(Math.max(1, Math.ceil(ttl)), Number.MAX_SAFE_INTEGER);

function tell({ listeners }: Channel, message: string): void {
  for (const listener of [...listeners]) listener.onMessage(message);
}

function reportGap({ listeners }: Channel): void {
  for (const listener of [...listeners]) listener.onGap?.();
}

/** Shared state in Redis or Valkey. While that is down, every operation fails at once; it reconnects by itself. */
export class RedisState implements SharedState {
  readonly #url: string;
  /** Without the password. */
  readonly #label: string;
  readonly #prefix: string;
  readonly #timeout: number;
  readonly #onStatus: (error: Error | undefined) => void;
  readonly #channels = new Map<string, Channel>();
  #clients: Promise<Clients> | undefined;
  #failure: Error | undefined;
  /** A command is overdue, and the next would only wait as long. */
  #stalled = false;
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

  /** Resolves if Redis takes writes and messages now: for a check at start-up, or a readiness route. */
  async ping(): Promise<void> {
    const name = `${this.#prefix}ping`;
    await this.#ask(({ commands }) =>
      Promise.all([commands.pSetEx(name, this.#timeout, ''), commands.publish(name, '')]),
    );
    this.#setStatus(undefined);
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
    let broken = false;
    // The first attempt is waited for; later ones go on in the background.
    const firstAttempts = [commands, subscriber].map((client) => {
      client.on('error', (error) => {
        broken = true;
        this.#setStatus(this.#unreachable(error));
      });
      client.on('ready', () => {
        if (!broken || !commands.isReady || !subscriber.isReady) return;
        broken = false;
        this.#setStatus(undefined);
        for (const channel of [...this.#channels.values()]) reportGap(channel);
      });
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
      const fail = (error: LocalError): void => {
        this.#setStatus(error);
        reject(error);
      };
      let overdue = false;
      const timer = setTimeout(() => {
        overdue = this.#stalled = true;
        fail(
          new LocalError('timeout', `${this.#label} did not answer within ${this.#timeout} ms`, {
            outcomeUnknown: true,
          }),
        );
      }, this.#timeout);
      const onAnswer = (value: T): void => {
        if (overdue) this.#setStatus(undefined);
        resolve(value);
      };
      operation(clients)
        .then(onAnswer, (error) => fail(this.#unreachable(error)))
        .finally(() => {
          clearTimeout(timer);
          if (overdue) this.#stalled = false;
        });
    });
  }

  /** For what is of no use late. Writes and messages still queue behind an overdue command, and arrive with it. */
  async #ask<T>(question: (clients: Clients) => Promise<T>): Promise<T> {
    if (this.#stalled) throw this.#failure ?? this.#unreachable('it does not answer');
    return this.#run(question);
  }

  async get(key: string): Promise<string | undefined> {
    return (await this.#ask(({ commands }) => commands.get(this.#prefix + key))) ?? undefined;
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
    return Number(await this.#ask(({ commands }) => commands.eval(INCREMENT, input)));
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
    const [fields] = await this.#ask(({ commands }) =>
      Promise.all([commands.hGetAll(name), ttl !== undefined && commands.pExpire(name, wholeTtl(ttl))]),
    );
    return { ...fields };
  }

  async publish(channel: string, message: string): Promise<boolean> {
    const name = this.#prefix + channel;
    if (message.length <= LONGEST_PUBLISHED && !message.startsWith(PARCEL)) {
      return (await this.#run(({ commands }) => commands.publish(name, message))) > 0;
    }
    const key = `${this.#prefix}parcel:${crypto.randomUUID()}`;
    const [, heard] = await this.#run(({ commands }) =>
      commands
        .multi()
        .pSetEx(key, PARCEL_TTL.unread, message)
        .publish(name, PARCEL + key)
        .exec(),
    );
    return Number(heard) > 0;
  }

  /** One Redis subscription serves all local listeners of a channel, and is renewed after a reconnect. */
  async subscribe(channel: string, onMessage: (message: string) => void, onGap?: () => void): Promise<() => void> {
    const name = this.#prefix + channel;
    const listener = { onMessage, onGap };
    const entry = this.#channels.get(name) ?? {
      listeners: new Set<Listener>(),
      subscribed: this.#run(({ subscriber }) => subscriber.subscribe(name, this.#deliver)),
    };
    this.#channels.set(name, entry);
    entry.listeners.add(listener);
    const stop = (): void => {
      if (!entry.listeners.delete(listener) || entry.listeners.size > 0) return;
      this.#channels.delete(name);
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
    const channel = this.#channels.get(name);
    if (!channel) this.#unsubscribe(name);
    else if (!channel.backlog && !message.startsWith(PARCEL)) tell(channel, message);
    else {
      const backlog = Promise.all([this.#unwrap(message), channel.backlog]).then(([text]) => {
        if (channel.backlog === backlog) channel.backlog = undefined;
        if (text === null) reportGap(channel);
        else tell(channel, text);
      });
      channel.backlog = backlog;
    }
  };

  /** Waits as long as it takes, since its sender counts on delivery. Other replicas may still want the parcel too. */
  async #unwrap(message: string): Promise<string | null> {
    if (!message.startsWith(PARCEL)) return message;
    const [key, { commands }] = [message.slice(1), (await this.#clients) as Clients];
    const fetched = Promise.all([commands.get(key), commands.pExpire(key, PARCEL_TTL.read)]);
    return fetched.then(
      ([text]) => text,
      () => null,
    );
  }

  /** A subscription left behind would make `publish` report a listener, so this is tried until it works. */
  #unsubscribe(name: string): void {
    if (this.#closed || this.#channels.has(name)) return;
    this.#run(({ subscriber }) => subscriber.unsubscribe(name)).catch(() => {
      setTimeout(() => this.#unsubscribe(name), LONGEST_RECONNECT_DELAY).unref();
    });
  }

  async close(): Promise<void> {
    // What was sent before gets its answer first.
    if (this.#clients) await this.#run(({ commands }) => commands.ping()).catch(() => {});
    this.#closed = true;
    const clients = await this.#clients?.catch(() => undefined);
    for (const client of Object.values(clients ?? {}) as Client[]) if (client.isOpen) client.destroy();
  }
}
