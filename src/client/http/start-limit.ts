import { LocalError } from '../../platform/errors.js';
import { timerDelay } from '../../platform/timers.js';
import type { Setup } from '../setup.js';

/** `startSignal`, but with a clock that stands still while a person signs in, for up to `maxTotalTimeout`. */
export class StartLimit {
  readonly #stop = new AbortController();
  readonly signal: AbortSignal = this.#stop.signal;
  readonly #setup: Setup;
  #paused = false;
  #ended = false;
  #timer: NodeJS.Timeout | undefined;
  #due: number;

  constructor(setup: Setup) {
    const { startSignal, options, limits } = setup;
    this.#setup = setup;
    this.#due = performance.now() + limits.startTimeout;
    startSignal.throwIfAborted();
    startSignal.addEventListener('abort', this.#review);
    options.signal?.addEventListener('abort', this.#review);
  }

  /** Stops the clock until the returned function runs. */
  pause(): () => void {
    const { name: server, limits } = this.#setup;
    const left = this.#due - performance.now();
    const message = `The sign-in to ${server} was not finished in ${limits.maxTotalTimeout / 1000} s (setting: maxTotalTimeout).`;
    this.#paused = true;
    this.#abortIn(limits.maxTotalTimeout, new LocalError('timeout', message, { server }));
    return () => {
      this.#paused = false;
      this.#due = performance.now() + left;
      clearTimeout(this.#timer);
      this.#review();
    };
  }

  end(): void {
    this.#ended = true;
    clearTimeout(this.#timer);
    this.#setup.options.signal?.removeEventListener('abort', this.#review);
  }

  readonly #review = (): void => {
    const { startSignal, options } = this.#setup;
    if (options.signal?.aborted) this.#stop.abort(options.signal.reason);
    else if (startSignal.aborted && !this.#paused) this.#abortIn(this.#due - performance.now(), startSignal.reason);
  };

  #abortIn(delay: number, reason: unknown): void {
    clearTimeout(this.#timer);
    if (this.#ended) return;
    this.#timer = setTimeout(() => this.#stop.abort(reason), timerDelay(delay));
  }
}
