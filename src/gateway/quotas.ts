import { MemoryState, type SharedState } from '../platform/shared-state.js';
import { BusyError } from '../rpc/busy.js';
import type { RateLimit } from './settings.js';

/** After a failure, so that a store that hangs does not slow every call. */
const PAUSE = 2000;

/** Each caller's rate over all replicas, and its calls in flight in this one. */
export class Quotas {
  readonly #shared: SharedState;
  /** While the shared store is down, each replica counts for itself. */
  readonly #fallback = new MemoryState();
  readonly #running = new Map<string, number>();
  #downUntil = 0;

  constructor(shared: SharedState) {
    this.#shared = shared;
  }

  async count(subject: string, { requests, window }: RateLimit): Promise<void> {
    const key = `gateway-v1:rate:${window}:${subject}`;
    const store = Date.now() < this.#downUntil ? this.#fallback : this.#shared;
    const count = await store.increment(key, window).catch(() => {
      this.#downUntil = Date.now() + PAUSE;
      return this.#fallback.increment(key, window);
    });
    if (count <= requests) return;
    const reason = `This token may make ${requests} requests in ${window / 1000} s (setting: rateLimit).`;
    throw new BusyError(429, reason, window / 1000);
  }

  async within<T>(subject: string, maxConcurrent: number, work: () => T | Promise<T>): Promise<T> {
    const running = this.#running.get(subject) ?? 0;
    if (running >= maxConcurrent) {
      throw new BusyError(429, `This token may have ${maxConcurrent} requests in flight (setting: maxConcurrent).`);
    }
    this.#running.set(subject, running + 1);
    try {
      return await work();
    } finally {
      const left = (this.#running.get(subject) ?? 1) - 1;
      if (left === 0) this.#running.delete(subject);
      else this.#running.set(subject, left);
    }
  }
}
