import { setTimeout as sleep } from 'node:timers/promises';
import { timerDelay } from '../../platform/timers.js';

const SHORTEST = 100;
const LONGEST = 30_000;

/** Waits that double while trouble lasts. They never keep the process alive. */
export class Backoff {
  #delay = SHORTEST;
  #lastWoke = performance.now();

  reset(): void {
    this.#delay = SHORTEST;
  }

  /** Waits at least `asked` milliseconds. */
  async wait(asked = 0): Promise<void> {
    if (performance.now() - this.#lastWoke > LONGEST) this.reset();
    await sleep(timerDelay(Math.max(asked, this.#delay)), undefined, { ref: false });
    this.#delay = Math.min(this.#delay * 2, LONGEST);
    this.#lastWoke = performance.now();
  }
}
