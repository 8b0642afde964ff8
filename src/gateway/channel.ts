import type { SharedState } from '../platform/shared-state.js';

const RETRY_DELAY = 500;

/** Listens on a shared channel, from as soon as the store can be reached. */
export class Channel {
  #stop: (() => void) | undefined;
  #closed = false;

  constructor(shared: SharedState, name: string, listener: (text: string) => void) {
    const join = async (): Promise<void> => {
      this.#stop = await shared.subscribe(name, listener).catch(() => {
        const retry = setTimeout(join, RETRY_DELAY).unref();
        return () => clearTimeout(retry);
      });
      if (this.#closed) this.#stop();
    };
    void join();
  }

  close(): void {
    this.#closed = true;
    this.#stop?.();
  }
}
