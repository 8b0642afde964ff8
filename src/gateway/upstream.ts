import type { ManagedServer } from '../hub/managed-server.js';
import { atMost } from '../platform/timers.js';
import { McpError } from '../protocol/errors.js';
import { BusyError } from '../rpc/busy.js';
import { HttpRefusal } from '../rpc/http-refusal.js';
import { maxProcessesOf, Pool, type PoolHost } from './pool.js';

const DEFAULT_TOKEN_PROCESSES = 100;
const PROBE = { interval: 1000, patience: 500, timeout: 5000 };

const hasStopped = ({ main: { idle, server } }: Pool): boolean =>
  idle && (server.state === 'failed' || (server.state === 'idle' && server.memory.lists !== undefined));

const isSignOfLife = (error: unknown): boolean =>
  error instanceof McpError || (error instanceof HttpRefusal && error.status === 429);

/** One configured server: the pool that all callers share, or a pool for each token. */
export class Upstream {
  readonly name: string;
  /** The hub's own process. */
  readonly server: ManagedServer;
  readonly shared: Pool;
  /** Each replica runs its own copy, so what a call leaves behind is only here. */
  readonly local: boolean;
  readonly #host: PoolHost;
  readonly #owned = new Map<string, Pool>();
  #probe: Promise<void> | undefined;
  #unreachable = false;

  constructor(server: ManagedServer, host: PoolHost) {
    this.name = server.name;
    this.server = server;
    this.local = !('url' in server.source);
    this.#host = host;
    this.shared = new Pool(server, server.settings.processPerToken ? 1 : maxProcessesOf(server), host);
  }

  get pools(): Pool[] {
    return [this.shared, ...this.#owned.values()];
  }

  get failed(): boolean {
    return this.server.state === 'failed' || (this.#unreachable && this.server.client !== undefined);
  }

  /** Brings `failed` up to date for a remote server, which has no process whose end would show. */
  async probe(): Promise<void> {
    const { client } = this.server;
    if (this.local || !client) return;
    const method = client.server.era === 'legacy' ? 'ping' : 'server/discover';
    const onOutcome = (unreachable: boolean): void => {
      this.#unreachable = unreachable;
      // Anyone may ask for readiness, and must not be able to flood the server through it.
      setTimeout(() => (this.#probe = undefined), PROBE.interval).unref();
    };
    this.#probe ??= client.send(method, {}, { maxTotalTimeout: PROBE.timeout, background: true }).then(
      () => onOutcome(false),
      (error) => onOutcome(!isSignOfLife(error)),
    );
    await atMost(PROBE.patience, this.#probe);
  }

  /** Whose processes serve this subject. Empty for the shared ones. */
  ownerFor(subject: string): string {
    return this.server.settings.processPerToken ? subject : '';
  }

  existingPool(subject: string): Pool | undefined {
    return this.ownerFor(subject) === '' ? this.shared : this.#owned.get(subject);
  }

  poolFor(subject: string): Pool {
    const pool = this.poolIfRoom(subject);
    if (pool) return pool;
    const reason = `${this.name} runs for ${this.#owned.size} tokens already (settings: maxProcesses, idleTimeout).`;
    throw new BusyError(503, reason);
  }

  poolIfRoom(subject: string): Pool | undefined {
    return this.existingPool(subject) ?? this.#addPool(subject);
  }

  /** With `drain`, calls in flight finish first. The hub closes its own process. */
  async close(drain: boolean): Promise<void> {
    await Promise.all([...this.#owned.values()].map(({ main }) => main.server.close(drain)));
    if (drain) await this.server.close(true);
    await this.shared.close(drain);
  }

  #addPool(subject: string): Pool | undefined {
    const max = this.server.settings.maxProcesses ?? DEFAULT_TOKEN_PROCESSES;
    if (this.#owned.size >= max) {
      // A process may hold its token's state, so only one that has stopped by itself makes way.
      const stopped = [...this.#owned].find(([, pool]) => hasStopped(pool));
      if (!stopped) return undefined;
      this.#owned.delete(stopped[0]);
    }
    const copy = this.#host.copy(this.server, () => pool.main.profile);
    const pool: Pool = new Pool(copy, 1, this.#host);
    this.#owned.set(subject, pool);
    this.#host.onListersChanged();
    return pool;
  }
}
