// One server's life in a hub: started when needed, restarted after a crash, stopped when idle.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../client/client.js';
import { connect } from '../client/connect.js';
import type { ConnectOptions } from '../client/options.js';
import { unlessAborted } from '../platform/abort.js';
import { LocalError, messageOf } from '../platform/errors.js';
import type { ServerSettings } from '../platform/targets.js';
import { restartDelay } from './backoff.js';
import { fingerprintOf } from './fingerprint.js';
import type { Failure } from './list-cache.js';
import { type Lists, LiveLists, TOPICS, type Topic } from './lists.js';
import { ServerMemory } from './server-memory.js';
import type { HubEvent, ServerSource, ServerStatus } from './types.js';

const STDERR_LINES = 100;
/** A call waits out a shorter backoff, and fails at once on a longer one. */
const LONGEST_WAIT = 2000;

export interface ServerHost {
  cache: boolean;
  connectOptions(server: string): ConnectOptions;
  emit(event: HubEvent): void;
}

interface Run {
  client: Client;
  lists: LiveLists;
}

export class ManagedServer {
  readonly name: string;
  readonly source: ServerSource;
  readonly settings: ServerSettings;
  readonly memory: ServerMemory;
  fingerprint: string;
  readonly #host: ServerHost;
  readonly #stderr: string[] = [];
  /** Processes on their way out, which `close()` must outlast. */
  readonly #stopping = new Set<Promise<unknown>>();
  #run: Run | undefined;
  #starting: { run: Promise<Run>; abort: AbortController } | undefined;
  /** Failed starts and crashes in this process, since the last request that was answered. */
  #failure: Failure | undefined;
  #closed = false;
  #inUse = 0;
  #everUsed = false;
  #idleTimer: NodeJS.Timeout | undefined;
  #onUnused: (() => void) | undefined;

  constructor(name: string, source: ServerSource, host: ServerHost) {
    const fingerprint = fingerprintOf(name, source);
    this.name = name;
    this.source = source;
    this.settings = 'handle' in source ? {} : settingsOf(source);
    this.fingerprint = fingerprint.id;
    this.memory = new ServerMemory(fingerprint, host.cache);
    this.#host = host;
  }

  get state(): ServerStatus['state'] {
    if (this.#run) return 'running';
    if (this.#starting) return 'starting';
    const failedEarlier = !this.#closed && this.memory.failure && !this.memory.lists;
    return this.#failure || failedEarlier ? 'failed' : 'idle';
  }

  /** While it runs. Each start makes another. */
  get client(): Client | undefined {
    return this.#run?.client;
  }

  status(): ServerStatus {
    const { name, state, settings, fingerprint, memory } = this;
    return {
      name,
      state,
      listed: memory.lists !== undefined,
      fingerprint,
      local: !('url' in this.source),
      settings,
      description: memory.description,
      error: state === 'failed' ? (this.#failure ?? memory.failure)?.message : undefined,
      stderr: [...this.#stderr],
    };
  }

  /** Runs `work` on the running server, which is neither stopped nor replaced meanwhile. */
  async use<T>(work: (client: Client) => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    this.retain();
    try {
      const run = this.#run ?? (await unlessAborted(this.#start(), signal));
      const result = await work(run.client);
      if (this.#run === run) this.#failure = undefined;
      return result;
    } finally {
      this.release();
    }
  }

  /** Counts as a request in flight until `release`. */
  retain(): void {
    this.#inUse++;
    this.#everUsed = true;
  }

  release(): void {
    if (--this.#inUse === 0) this.#becomeUnused();
  }

  /** Reads a running server's list again, if it is out of date. */
  async freshen(topic: Topic): Promise<void> {
    await this.#run?.lists.freshen(topic);
  }

  /** Starts the server if need be, and makes sure that its tools are those it has now. */
  async currentTools(signal?: AbortSignal): Promise<void> {
    this.#everUsed = true;
    if (this.#run) {
      if (!this.#run.lists.toolsAreCurrent) await unlessAborted(this.#run.lists.freshen('tools'), signal);
    } else await unlessAborted(this.#start(), signal);
  }

  /** Starts the server if need be, and reads the lists that are out of date, or with `force` all of them. */
  async list(force: boolean = false): Promise<void> {
    const running = this.#run;
    const { lists } = running ?? (await this.#start(force));
    const topics = running ? TOPICS : TOPICS.filter((topic) => topic !== 'tools');
    await Promise.all(topics.map((topic) => lists.freshen(topic, force && running !== undefined)));
  }

  /** Renews old lists without leaving a process behind that nobody asked for. */
  async listAndStop(): Promise<void> {
    await this.list();
    if (!this.#everUsed) await this.stop();
  }

  async stop(): Promise<void> {
    clearTimeout(this.#idleTimer);
    const [run, starting] = [this.#run, this.#starting];
    this.#run = this.#starting = undefined;
    starting?.abort.abort(new LocalError('closed', `${this.name} was stopped while starting.`, { server: this.name }));
    if (starting) this.#outlast(starting.run);
    if (run) this.#outlast(run.client.close());
    if (run || starting) this.#announce();
    await Promise.all(this.#stopping);
  }

  /** With `drain`, requests in flight finish first. */
  async close(drain: boolean = false): Promise<void> {
    if (drain && this.#inUse > 0) {
      await new Promise<void>((resolve) => {
        this.#onUnused = resolve;
      });
    }
    this.#closed = true;
    await this.stop();
    await this.memory.saved();
  }

  /** Closes another process of the same server. This one starts only when that has gone. */
  succeed(other: ManagedServer): void {
    this.#outlast(other.close());
  }

  #outlast(ending: Promise<unknown>): void {
    const settled: Promise<unknown> = ending.catch(() => {}).then(() => this.#stopping.delete(settled));
    this.#stopping.add(settled);
  }

  #announce(): void {
    this.#host.emit({ type: 'status', server: this.name, status: this.status() });
  }

  #fail(message: string): void {
    this.#failure = { message, at: Date.now(), count: (this.#failure?.count ?? 0) + 1 };
    this.#announce();
  }

  #becomeUnused(): void {
    this.#onUnused?.();
    const { idleTimeout } = this.settings;
    if (!idleTimeout || !this.#run) return;
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => this.#inUse === 0 && void this.stop(), idleTimeout).unref();
  }

  async #start(ignoreBackoff: boolean = false): Promise<Run> {
    const server = this.name;
    if (this.#closed) throw new LocalError('closed', `${server} is closed.`, { server });
    if (this.#starting) return this.#starting.run;
    const delay = this.#failure && !ignoreBackoff ? restartDelay(this.#failure) : 0;
    if (delay > LONGEST_WAIT) {
      const message = `${server} keeps failing, and is tried again in ${Math.ceil(delay / 1000)} s. ${this.#failure?.message}`;
      throw new LocalError('start_failed', message, { server });
    }
    const abort = new AbortController();
    this.#starting = { abort, run: this.#launch(delay, abort.signal) };
    this.#announce();
    return this.#starting.run;
  }

  async #launch(delay: number, signal: AbortSignal): Promise<Run> {
    let client: Client | undefined;
    try {
      await (delay > 0 ? sleep(delay, undefined, { signal }) : undefined);
      // A start that was stopped is itself among those on their way out, and must not wait for itself.
      signal.throwIfAborted();
      // Some servers cannot run beside their own last process.
      if (this.#stopping.size > 0) await Promise.all(this.#stopping);
      client = await this.#connect(signal);
      if ('url' in this.source) this.#noticeSignIn();
      const run = { client, lists: this.#watchLists(client) };
      await unlessAborted(run.lists.freshen('tools'), signal);
      signal.throwIfAborted();
      this.#begin(run);
      return run;
    } catch (error) {
      await client?.close();
      signal.throwIfAborted();
      this.#starting = undefined;
      // A config problem is found anew at no cost, and a sign-in can happen at any moment.
      const passing = 'problem' in this.source || (error instanceof LocalError && error.code === 'unauthorized');
      if (!passing) this.memory.saveFailure(messageOf(error));
      this.#fail(messageOf(error));
      throw error;
    }
  }

  async #connect(signal: AbortSignal): Promise<Client> {
    const { name: server, source } = this;
    if ('problem' in source)
      throw new LocalError('start_failed', `${server} cannot start: ${source.problem}`, { server });
    const known = this.memory.description;
    return connect('load' in source ? await source.load() : source, {
      ...this.#host.connectOptions(server),
      ...this.settings,
      name: server,
      signal,
      // Spares a server that ignores the probe, or dies of it, from meeting it again.
      era: known?.transport === 'stdio' ? known.era : undefined,
      onLog: (message) => this.#host.emit({ type: 'log', server, message }),
      onOddity: (oddity) => this.#host.emit({ type: 'oddity', server, oddity }),
      onStderr: (line) => {
        if (this.#stderr.push(line) > STDERR_LINES) this.#stderr.shift();
        this.#host.emit({ type: 'stderr', server, line });
      },
    });
  }

  #noticeSignIn(): void {
    const fingerprint = fingerprintOf(this.name, this.source);
    if (fingerprint.id !== this.fingerprint) this.memory.signedInAs(fingerprint);
    this.fingerprint = fingerprint.id;
  }

  #watchLists(client: Client): LiveLists {
    const server = this.name;
    const unread = new Set<Topic>(TOPICS);
    const record = (topic: Topic, part: Partial<Lists>): void => {
      if (this.memory.learnLists(part)) this.#host.emit({ type: 'lists', server });
      unread.delete(topic);
      if (unread.size === 0) this.memory.saveLists();
    };
    this.memory.learnDescription(client.server);
    return new LiveLists(client, this.settings.startTimeout ?? 120_000, {
      onLists: record,
      onError: (topic, error) => {
        if (this.#run?.client !== client || (error instanceof LocalError && error.code === 'closed')) return;
        const message = `its ${topic} could not be listed: ${messageOf(error)}`;
        this.#host.emit({ type: 'oddity', server, oddity: { kind: 'bad-result', message } });
        record(topic, {});
      },
    });
  }

  #begin(run: Run): void {
    this.#run = run;
    this.#starting = undefined;
    void run.lists.freshen('prompts');
    void run.lists.freshen('resources');
    void run.client.closed.then((cause) => {
      if (this.#run !== run) return;
      this.#run = undefined;
      this.#outlast(run.client.close());
      if (cause) this.#fail(cause.message);
      else this.#announce();
    });
    this.#announce();
    if (this.#inUse === 0) this.#becomeUnused();
  }
}

/** Leaves out where the server lives, which may hold secrets. */
function settingsOf(source: object): ServerSettings {
  const location = ['command', 'args', 'env', 'inheritEnv', 'cwd', 'url', 'headers', 'transport', 'oauth', 'load'];
  return Object.fromEntries(Object.entries(source).filter(([key]) => !location.includes(key)));
}
