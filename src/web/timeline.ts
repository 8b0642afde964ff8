import type { TraceRow, TraceWindow } from './views.js';

const SLICES = 160;

/** How busy each slice of time was. The rows are in the order in which they began. */
export function timelineOf(rows: TraceRow[]): TraceWindow['timeline'] {
  const start = rows[0]?.time ?? 0;
  const end = rows.at(-1)?.time ?? 0;
  const slices = Array.from({ length: SLICES }, () => ({ from: rows.length, rows: 0, errors: 0 }));
  const width = Math.max(end - start, 1) / (SLICES - 1);
  rows.forEach((row, index) => {
    const slice = slices[Math.floor((row.time - start) / width)];
    if (!slice) return;
    if (slice.rows++ === 0) slice.from = index;
    if (row.state === 'error') slice.errors++;
  });
  // An empty slice leads to the next row after it.
  slices.reduceRight((next, slice) => {
    slice.from = Math.min(slice.from, next);
    return slice.from;
  }, rows.length);
  return { start, end, slices };
}
