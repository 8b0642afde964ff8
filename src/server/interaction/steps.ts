import { AsyncLocalStorage } from 'node:async_hooks';
import { parseJson, stringifyJson } from '../../platform/json.js';

/** The `once` steps of one run of a handler. */
export class Steps {
  readonly running = new Set<Promise<unknown>>();
  /** Results as JSON, from this round and earlier ones. */
  readonly #results: Record<string, string>;
  readonly #names = new Set<string>();
  readonly #scope = new AsyncLocalStorage<true>();

  constructor(results: Record<string, string>) {
    this.#results = results;
  }

  /** Whether the code that asks is part of a step. */
  get isInside(): boolean {
    return this.#scope.getStore() === true;
  }

  async once<T>(name: string, step: () => T | Promise<T>): Promise<T> {
    if (this.#names.has(name))
      throw new TypeError(`Two steps of this call are named "${name}"; give each its own name.`);
    this.#names.add(name);
    const key = `step ${name}`;
    if (this.#results[key] === undefined) {
      const work = this.#scope.run(true, async () => {
        this.#results[key] = stringifyJson({ value: await step() });
      });
      this.running.add(work);
      await work.finally(() => {
        this.running.delete(work);
        // While enabled, it slows every promise in the process.
        if (this.running.size === 0) this.#scope.disable();
      });
    }
    // Through JSON in the first round too, so that every round sees the same value.
    return (parseJson(this.#results[key] as string) as { value: T }).value;
  }
}
