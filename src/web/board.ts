// The state that every open page mirrors. A slow page skips versions, so nothing queues up for it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Parts } from './views.js';

/** Milliseconds between two updates of a page. */
const PAUSE = 40;

interface Watcher {
  stale: Set<keyof Parts>;
  wake?: () => void;
}

export class Board {
  readonly #parts = new Map<keyof Parts, () => unknown>();
  readonly #watchers = new Set<Watcher>();

  /** `read` runs only when a page is about to get the part. Without it, the part is removed. */
  post<Key extends keyof Parts>(key: Key, read?: () => Parts[Key]): void {
    if (read) this.#parts.set(key, read);
    else this.#parts.delete(key);
    for (const watcher of this.#watchers) {
      watcher.stale.add(key);
      watcher.wake?.();
    }
  }

  /** Sends every part, and then those that change, until the signal aborts. A removed part is null. */
  async watch(send: (parts: object) => Promise<void>, signal: AbortSignal): Promise<void> {
    const watcher: Watcher = { stale: new Set(this.#parts.keys()) };
    this.#watchers.add(watcher);
    signal.addEventListener('abort', () => watcher.wake?.());
    try {
      while (!signal.aborted) {
        const keys = [...watcher.stale];
        watcher.stale.clear();
        if (keys.length > 0) {
          await send(Object.fromEntries(keys.map((key) => [key, this.#parts.get(key)?.() ?? null])));
          await sleep(PAUSE);
        } else {
          await new Promise<void>((resolve) => {
            watcher.wake = resolve;
          });
        }
      }
    } finally {
      this.#watchers.delete(watcher);
    }
  }
}
