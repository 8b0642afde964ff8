import type { Failure } from './list-cache.js';

/** Before a call may start a server again: at once after one failure, then ever later. */
export function restartDelay({ at, count }: Failure): number {
  return count < 2 ? 0 : Math.max(0, at + Math.min(250 * 2 ** (count - 2), 30_000) - Date.now());
}

/** Before a server that failed is tried again without being asked for. */
export function retryDelay({ at, count }: Failure): number {
  return Math.max(0, at + Math.min(30_000 * 2 ** (count - 1), 3_600_000) - Date.now());
}
