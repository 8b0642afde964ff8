/** Milliseconds of work to judge by. */
const WINDOW = 500;
/** Milliseconds that must go well before more threads are tried. */
const PATIENCE = 4000;

/**
 * llama.cpp's threads spin while they wait for each other, so with fewer free cores than threads it runs many times
 * slower than with one. This keeps their number near the cores that the process really gets.
 */
export class ThreadPacer {
  readonly #pool: { maxThreads: number };
  readonly #most: number;
  #since = 0;
  #usage = process.cpuUsage();
  #calmTime = 0;

  constructor(pool: { maxThreads: number }) {
    this.#pool = pool;
    this.#most = pool.maxThreads;
  }

  /** Call when work begins, so that idle time is not taken for a busy machine. */
  start(): void {
    this.#since = performance.now();
    this.#usage = process.cpuUsage();
  }

  /** Call after each step of the work. */
  adjust(): void {
    const elapsed = performance.now() - this.#since;
    if (elapsed < WINDOW) return;
    const { user, system } = process.cpuUsage(this.#usage);
    const cores = (user + system) / 1000 / elapsed;
    const threads = this.#pool.maxThreads;
    if (cores < threads * 0.75) {
      this.#pool.maxThreads = Math.max(1, Math.floor(cores));
      this.#calmTime = 0;
    } else this.#calmTime += elapsed;
    if (this.#calmTime >= PATIENCE) this.#pool.maxThreads = Math.min(this.#most, threads + 1);
    this.start();
  }
}
