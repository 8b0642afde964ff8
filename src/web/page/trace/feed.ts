// The few rows of a trace that the page holds: those in sight, and some on either side.
import { batch, signal } from '@preact/signals';
import type { TraceSource } from '../../traces.js';
import type { TraceFilter, TraceRow, TraceWindow } from '../../views.js';
import { call, connection, report } from '../api.js';

const MARGIN = 120;

export class Feed {
  readonly source: TraceSource;
  readonly filter = signal<TraceFilter>({});
  readonly window = signal<TraceWindow | undefined>(undefined);
  /** Whether the newest row is kept in sight. */
  readonly following = signal(true);
  readonly sight = signal({ first: 0, count: 40 });
  readonly chosen = signal<TraceRow | undefined>(undefined);
  /** The index of a row to choose as soon as it is here. */
  #wanted: number | undefined;
  #loading = false;
  #stale = false;

  constructor(source: TraceSource) {
    this.source = source;
    this.following.value = source === 'live';
  }

  rowAt(index: number): TraceRow | undefined {
    const window = this.window.value;
    return window?.rows[index - window.from];
  }

  /** Where the keyboard stands. */
  get place(): number | undefined {
    const { rows = [], from = 0 } = this.window.value ?? {};
    const at = rows.findIndex(({ id }) => id === this.chosen.value?.id);
    return this.#wanted ?? (at < 0 ? undefined : from + at);
  }

  choose(index: number): void {
    const row = this.rowAt(index);
    this.#wanted = row ? undefined : index;
    this.following.value = false;
    if (row) this.chosen.value = row;
  }

  setFilter(change: TraceFilter): void {
    this.filter.value = { ...this.filter.value, ...change };
    void this.load();
  }

  see(first: number, count: number): void {
    const before = this.sight.value;
    if (first !== before.first || count !== before.count) this.sight.value = { first, count };
    const total = this.window.value?.total ?? 0;
    const ends = [Math.max(0, first - MARGIN / 2), Math.min(total - 1, first + count + MARGIN / 2)];
    if (total > 0 && !ends.every((index) => this.rowAt(index))) void this.load();
  }

  /** One request at a time, and always one more after the last change. */
  async load(): Promise<void> {
    this.#stale = true;
    if (this.#loading) return;
    this.#loading = true;
    while (this.#stale) {
      this.#stale = false;
      const { first, count } = this.sight.peek();
      const from = this.following.peek() ? undefined : first - MARGIN;
      const wanted = { source: this.source, filter: this.filter.peek(), from, count: count + 2 * MARGIN };
      await call('traceRows', wanted).then(
        (window) => this.#show(window),
        (error) => connection.value === 'open' && report(error),
      );
    }
    this.#loading = false;
  }

  #show(window: TraceWindow): void {
    batch(() => {
      this.window.value = window;
      const chosen = this.chosen.value;
      const now = window.rows.find(({ id }) => id === chosen?.id);
      if (now && (now.state !== chosen?.state || now.bytes !== chosen.bytes)) this.chosen.value = now;
      if (this.#wanted !== undefined) this.choose(Math.min(this.#wanted, window.total - 1));
    });
  }
}
