// The sessions that this process holds. Most clients leave without a word, so expiry is the usual end.
import { BusyError } from '../../rpc/busy.js';
import type { ServeLimits } from '../../rpc/serve-limits.js';
import type { HttpSession } from './http-session.js';

const LONGEST_SWEEP_INTERVAL = 30_000;

export class SessionTable {
  readonly #limits: ServeLimits;
  readonly #onSweep: () => void;
  readonly #sessions = new Map<string, HttpSession>();
  #sweeper: NodeJS.Timeout | undefined;
  #lastSweep = 0;

  constructor(limits: ServeLimits, onSweep: () => void) {
    this.#limits = limits;
    this.#onSweep = onSweep;
  }

  get size(): number {
    return this.#sessions.size;
  }

  get(id: string): HttpSession | undefined {
    return this.#sessions.get(id);
  }

  /** A full table drops the session that has been unused longest, and refuses only if all are in use. */
  add(session: HttpSession): void {
    const { maxSessions, sessionIdleTimeout } = this.#limits;
    if (this.#sessions.size >= maxSessions) {
      let stalest: HttpSession | undefined;
      for (const other of this.#sessions.values()) {
        if (other.lastActive >= (stalest?.lastActive ?? Infinity) || other.listening || other.calls.size > 0) continue;
        stalest = other;
      }
      if (!stalest) throw new BusyError(503, `All ${maxSessions} sessions are in use (setting: maxSessions)`);
      stalest.peers?.evict();
      this.remove(stalest);
    }
    this.#sessions.set(session.id, session);
    this.#sweeper ??= setInterval(
      () => this.#sweep(),
      Math.min(LONGEST_SWEEP_INTERVAL, sessionIdleTimeout / 4),
    ).unref();
  }

  /** The one way out, whatever the cause. Other replicas keep their copies. */
  remove(session: HttpSession): void {
    if (this.#sessions.get(session.id) !== session) return;
    this.#sessions.delete(session.id);
    session.close();
  }

  #sweep(): void {
    const now = Date.now();
    const { sessionIdleTimeout } = this.#limits;
    for (const session of this.#sessions.values()) {
      if (session.calls.size > 0) session.lastActive = now;
      if (session.lastActive >= this.#lastSweep || session.listening) session.peers?.renew();
      const idle = now - session.lastActive;
      if (idle > sessionIdleTimeout) this.remove(session);
      // An open stream proves nothing, since its other end may be long gone. An answer does.
      else if (idle > sessionIdleTimeout / 2 && session.listening && session.lastPinged <= session.lastActive) {
        session.lastPinged = now;
        session.tell({ jsonrpc: '2.0', id: crypto.randomUUID(), method: 'ping' });
      }
    }
    this.#lastSweep = now + 1;
    this.#onSweep();
  }

  all(): HttpSession[] {
    return [...this.#sessions.values()];
  }

  close(): void {
    clearInterval(this.#sweeper);
    for (const session of this.all()) this.remove(session);
  }
}
