import type { SharedState } from '../platform/shared-state.js';

const RETRY_DELAY = 500;

/** Listens on a shared channel, from as soon as the store can be reached. `onJoined` also runs after an outage. */
export class Channel {
  #stop: (() => void) | undefined;
  #closed = false;

  constructor(shared: SharedState, name: string, listener: (text: string) => void, onJoined?: () => void) {
    const join = async (): Promise<void> => {
      try {
        this.#stop = await shared.subscribe(name, listener, onJoined);
        onJoined?.();
      } catch {
        const retry = setTimeout(join, RETRY_DELAY).unref();
        this.#stop = () => clearTimeout(retry);
      }
      if (this.#closed) this.#stop();
    };
    void join();
  }

  close(): void {
    this.#closed = true;
    this.#stop?.();
  }
}
