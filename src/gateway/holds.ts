import type { ManagedServer } from '../hub/managed-server.js';

interface Hold<Value> {
  value: Value;
  server: ManagedServer;
  timer: NodeJS.Timeout;
}

/** Work that a caller will come back to. Until then its server is neither stopped nor replaced. */
export class Holds<Value> {
  readonly #holds = new Map<string, Hold<Value>>();

  get size(): number {
    return this.#holds.size;
  }

  ids(): string[] {
    return [...this.#holds.keys()];
  }

  add(id: string, value: Value, server: ManagedServer, lifetime: number, onExpired?: () => void): void {
    const timer = setTimeout(() => {
      this.release(id);
      onExpired?.();
    }, lifetime).unref();
    server.retain();
    this.#holds.set(id, { value, server, timer });
  }

  /** Starts its lifetime anew. */
  renew(id: string): Value | undefined {
    const hold = this.#holds.get(id);
    hold?.timer.refresh();
    return hold?.value;
  }

  release(id: string): void {
    const hold = this.#holds.get(id);
    if (!hold) return;
    this.#holds.delete(id);
    clearTimeout(hold.timer);
    hold.server.release();
  }
}
