import type { Job } from './job.js';

const MAX_REMEMBERED = 100;

interface Stray {
  /** Unknown for those that were merged to save room. */
  party?: object;
  kind: string;
  at: number;
}

/** Calls that were given up and never answered. The process may still run them, and log or ask on their behalf. */
export class Strays {
  readonly #strays = new Map<number, Stray>();
  readonly #lifetime: number;

  /** After `lifetime` milliseconds a call would have counted as dead even if it were awaited. */
  constructor(lifetime: number) {
    this.#lifetime = lifetime;
  }

  add(id: number, { party, kind }: Job): void {
    const at = performance.now();
    if (this.#strays.size < MAX_REMEMBERED) this.#strays.set(id, { party, kind, at });
    else this.#strays.set(-1, { kind: '', at });
  }

  delete(id: number): void {
    this.#strays.delete(id);
  }

  clear(): void {
    this.#strays.clear();
  }

  /** Those that are not this party's own. */
  besides(party: object | undefined): Stray[] {
    const oldest = performance.now() - this.#lifetime;
    for (const [id, { at }] of this.#strays) if (at < oldest) this.#strays.delete(id);
    return [...this.#strays.values()].filter((stray) => party === undefined || stray.party !== party);
  }
}
