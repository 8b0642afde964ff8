/** Runs a bounded number of jobs at once. */
export class Slots {
  readonly #waiting: (() => void)[] = [];
  readonly #maxHold: number;
  #free: number;

  /** A job that takes longer than `maxHold` gives up its slot, so that hung jobs cannot block the rest. */
  constructor(count: number, maxHold: number) {
    this.#free = Math.max(count, 1);
    this.#maxHold = maxHold;
  }

  async run(job: () => Promise<void>): Promise<void> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    let held = true;
    const release = (): void => {
      if (!held) return;
      held = false;
      const next = this.#waiting.shift();
      if (next) next();
      else this.#free++;
    };
    const timer = setTimeout(release, this.#maxHold).unref();
    try {
      await job();
    } finally {
      clearTimeout(timer);
      release();
    }
  }
}
