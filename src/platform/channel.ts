import type { SharedState } from './shared-state.js';

const RETRY_DELAY = 500;

/** Listens on a shared channel, from as soon as the store can be reached. */
export class Channel {
  /** Resolves after the first attempt, whether or not that worked. */
  readonly tried: Promise<void>;
  #stop: (() => void) | undefined;
  #closed = false;

  /** `onGap` runs when it listens after a time in which it could not. */
  constructor(shared: SharedState, name: string, listener: (text: string) => void, onGap?: () => void) {
    const join = async (late: boolean): Promise<void> => {
      try {
        this.#stop = await shared.subscribe(name, listener, onGap);
        if (late) onGap?.();
      } catch {
        const retry = setTimeout(join, RETRY_DELAY, true).unref();
        this.#stop = () => clearTimeout(retry);
      }
      if (this.#closed) this.#stop();
    };
    this.tried = join(false);
  }

  close(): void {
    this.#closed = true;
    this.#stop?.();
  }
}
