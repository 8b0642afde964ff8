/** What the replicas of one server must agree on. Every key expires; times are in milliseconds. */
export interface SharedState {
  get(key: string): Promise<string | undefined>;
  set(key: string, value: string, ttl: number): Promise<void>;
  /** Sets the key unless it has a value, and returns the value that stands. */
  claim(key: string, value: string, ttl: number): Promise<string>;
  delete(key: string): Promise<void>;
  /** Adds one and returns the count. The lifetime runs from the first increment. */
  increment(key: string, ttl: number): Promise<number>;
  /** Sets one field of a record, or with no value removes it, and renews the record. */
  setField(key: string, field: string, value: string | undefined, ttl: number): Promise<void>;
  /** All fields of a record, which has none if it does not exist. With `ttl`, also renews it. */
  fields(key: string, ttl?: number): Promise<Record<string, string>>;
  /** Returns whether any replica was listening. */
  publish(channel: string, message: string): Promise<boolean>;
  /** Resolves, once listening, to a function that stops. `onGap` runs when it listens again, having missed messages. */
  subscribe(channel: string, listener: (message: string) => void, onGap?: () => void): Promise<() => void>;
  close(): Promise<void>;
}

interface Entry {
  value: string;
  fields?: Map<string, string>;
  expires: number;
}

const SWEEP_INTERVAL = 30_000;

/** Whether other processes may be serving the same callers. */
export function isReplicated(shared: SharedState | undefined): shared is SharedState {
  return shared !== undefined && !(shared instanceof MemoryState);
}

/** The default, for a single process. */
export class MemoryState implements SharedState {
  readonly #entries = new Map<string, Entry>();
  readonly #listeners = new Map<string, Set<(message: string) => void>>();
  #sweep: NodeJS.Timeout | undefined;

  #live(key: string): Entry | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.expires > Date.now() ? entry : undefined;
  }

  #put(key: string, value: string, ttl: number): Entry {
    const entry = { value, expires: Date.now() + ttl };
    this.#entries.set(key, entry);
    this.#sweep ??= setInterval(() => this.#dropExpired(), SWEEP_INTERVAL).unref();
    return entry;
  }

  #dropExpired(): void {
    for (const key of this.#entries.keys()) if (!this.#live(key)) this.#entries.delete(key);
    if (this.#entries.size > 0) return;
    clearInterval(this.#sweep);
    this.#sweep = undefined;
  }

  async get(key: string): Promise<string | undefined> {
    return this.#live(key)?.value;
  }

  async set(key: string, value: string, ttl: number): Promise<void> {
    this.#put(key, value, ttl);
  }

  async claim(key: string, value: string, ttl: number): Promise<string> {
    return (this.#live(key) ?? this.#put(key, value, ttl)).value;
  }

  async delete(key: string): Promise<void> {
    this.#entries.delete(key);
  }

  async increment(key: string, ttl: number): Promise<number> {
    const entry = this.#live(key) ?? this.#put(key, '0', ttl);
    const count = Number(entry.value) + 1;
    entry.value = String(count);
    return count;
  }

  async setField(key: string, field: string, value: string | undefined, ttl: number): Promise<void> {
    const fields = this.#live(key)?.fields ?? new Map();
    if (value === undefined) fields.delete(field);
    else fields.set(field, value);
    this.#put(key, '', ttl).fields = fields;
  }

  async fields(key: string, ttl?: number): Promise<Record<string, string>> {
    const entry = this.#live(key);
    if (entry && ttl !== undefined) entry.expires = Date.now() + ttl;
    return Object.fromEntries(entry?.fields ?? []);
  }

  async publish(channel: string, message: string): Promise<boolean> {
    const listeners = [...(this.#listeners.get(channel) ?? [])];
    for (const listener of listeners) listener(message);
    return listeners.length > 0;
  }

  async subscribe(channel: string, listener: (message: string) => void): Promise<() => void> {
    const listeners = this.#listeners.get(channel) ?? new Set();
    this.#listeners.set(channel, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(channel);
    };
  }

  async close(): Promise<void> {
    this.#entries.clear();
    this.#listeners.clear();
    this.#dropExpired();
  }
}
