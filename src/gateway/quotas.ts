import { setTimeout as sleep } from 'node:timers/promises';
import { MemoryState, type SharedState } from '../platform/shared-state.js';
import type { Result } from '../protocol/types.js';
import { BusyError } from '../rpc/busy.js';
import type { Exchange } from '../rpc/service.js';
import type { RoundState } from './calls.js';
import type { RateLimit } from './settings.js';
import type { Visit } from './visit.js';

const PREFIX = 'gateway-v1:';
const SLOT_POLL = 25;

/**
 * Each caller's rate over all replicas, and its calls in flight in this one. Only a call's first round is ever
 * refused: by a later one the tool has begun, and a process may be waiting for the answer.
 */
export class Quotas {
  readonly #shared: SharedState;
  /** While the shared store is down, each replica counts for itself. */
  readonly #fallback = new MemoryState();
  readonly #running = new Map<string, number>();
  /** A handshake-era client's call is one request, which keeps its slot however many rounds it takes in here. */
  readonly #slots = new WeakMap<Exchange, () => void>();

  constructor(shared: SharedState) {
    this.#shared = shared;
  }

  /** A call keeps its slot even if a reload lifts the limits. */
  concern({ policy, exchange }: Visit): boolean {
    return policy.rateLimit !== undefined || policy.maxConcurrent !== undefined || this.#slots.has(exchange);
  }

  /** `round` is the state that a current caller brought, if it is valid. */
  async within(visit: Visit, round: RoundState | undefined, work: () => Promise<Result>): Promise<Result> {
    const { exchange } = visit;
    const kept = this.#slots.get(exchange);
    const leave = kept ?? (await this.#enter(visit, round));
    let goesOn = false;
    try {
      const result = await work();
      goesOn = exchange.session !== undefined && result.resultType === 'input_required';
      return result;
    } finally {
      if (!goesOn) leave();
      else if (!kept) {
        this.#slots.set(exchange, leave);
        exchange.onCancel(leave);
      }
    }
  }

  async #enter({ subject, policy, exchange }: Visit, round: RoundState | undefined): Promise<() => void> {
    const { rateLimit, maxConcurrent = Infinity } = policy;
    const isFull = (): boolean => (this.#running.get(subject) ?? 0) >= maxConcurrent;
    // A state that comes a second time runs the tool a second time, and pays like a new call.
    const pass = round?.pass;
    if (pass && (await this.#inStore((store) => store.increment(`${PREFIX}pass:${pass.id}`, pass.lifetime))) === 1) {
      // Those who have the slots may be waiting for the very process that a parked call holds.
      while (!round.parked && isFull()) await sleep(SLOT_POLL, undefined, { signal: exchange.signal });
      return this.#occupy(subject);
    }
    if (rateLimit) await this.#count(subject, rateLimit);
    if (!isFull()) return this.#occupy(subject);
    throw new BusyError(429, `This token may have ${maxConcurrent} requests in flight (setting: maxConcurrent).`);
  }

  async #count(subject: string, { requests, window }: RateLimit): Promise<void> {
    const name = `rate:${window}:${subject}`;
    const refusedUntil = await this.#inStore(async (store) => {
      const [count, end] = [await store.increment(PREFIX + name, window), Date.now() + window];
      if (count === 1) await store.set(`${PREFIX}end:${name}`, String(end), window);
      return count > requests ? Number((await store.get(`${PREFIX}end:${name}`)) ?? end) : undefined;
    });
    if (refusedUntil === undefined) return;
    const reason = `This token may make ${requests} requests in ${window / 1000} s (setting: rateLimit).`;
    throw new BusyError(429, reason, Math.max(1, Math.ceil((refusedUntil - Date.now()) / 1000)));
  }

  /** Takes a slot, until the returned function first runs. */
  #occupy(subject: string): () => void {
    let taken = true;
    this.#running.set(subject, (this.#running.get(subject) ?? 0) + 1);
    return () => {
      if (!taken) return;
      taken = false;
      const left = (this.#running.get(subject) ?? 1) - 1;
      if (left === 0) this.#running.delete(subject);
      else this.#running.set(subject, left);
    };
  }

  #inStore<T>(operation: (store: SharedState) => Promise<T>): Promise<T> {
    return operation(this.#shared).catch(() => operation(this.#fallback));
  }
}
