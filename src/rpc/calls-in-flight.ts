import { timerDelay } from '../platform/timers.js';
import type { Call } from './call.js';

/** The calls that await an answer. One timer watches them all, and keeps the process alive while any is awaited. */
export class CallsInFlight {
  readonly #calls = new Map<number, Call>();
  readonly #onExpired: (call: Call) => void;
  #awaited = 0;
  #timer: NodeJS.Timeout | undefined;
  #timerDue = Infinity;

  constructor(onExpired: (call: Call) => void) {
    this.#onExpired = onExpired;
  }

  get(id: unknown): Call | undefined {
    // Some servers echo a number as a string.
    return this.#calls.get(typeof id === 'string' ? Number(id) : (id as number));
  }

  all(): Call[] {
    return [...this.#calls.values()];
  }

  /** The only call that a message without an id can belong to, if there is just one. */
  sole(): Call | undefined {
    let sole: Call | undefined;
    for (const call of this.#calls.values()) {
      if (call.method === 'subscriptions/listen') continue;
      if (sole) return undefined;
      sole = call;
    }
    return sole;
  }

  add(call: Call): void {
    this.#calls.set(call.id, call);
    this.watch(call.deadline);
    if (!call.options.background && this.#awaited++ === 0) this.#timer?.ref();
  }

  delete(call: Call): void {
    this.#calls.delete(call.id);
    if (!call.options.background && --this.#awaited === 0) this.#timer?.unref();
  }

  /** Makes sure that the calls are looked at by this time. */
  watch(deadline: number): void {
    if (this.#timer && deadline >= this.#timerDue) return;
    clearTimeout(this.#timer);
    this.#timerDue = deadline;
    this.#timer = setTimeout(() => this.#expire(), timerDelay(deadline - performance.now() + 1));
    if (this.#awaited === 0) this.#timer.unref();
  }

  stopWatching(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #expire(): void {
    this.#timer = undefined;
    const now = performance.now();
    for (const call of this.all()) {
      if (call.deadline <= now) this.#onExpired(call);
      else this.watch(call.deadline);
    }
  }
}
