import { BusyError } from './busy.js';
import type { ServeLimits } from './serve-limits.js';

/** A message up to this size is not counted, so large ones cannot lock out calls, answers and cancellations. */
export const SMALL_MESSAGE = 64 * 1024;

/** Bounds the large messages that are being uploaded or worked on, all together. */
export class ByteBudget {
  readonly #max: number;
  #held = 0;

  constructor({ maxInFlightBytes, maxMessageBytes }: ServeLimits) {
    this.#max = Math.max(maxInFlightBytes, maxMessageBytes);
  }

  /** Why that many more bytes do not fit, if they do not. */
  refusal(bytes: number): BusyError | undefined {
    if (this.#held + bytes <= this.#max) return undefined;
    return new BusyError(503, `The server is busy with ${this.#held} bytes of requests (setting: maxInFlightBytes)`);
  }

  take(bytes: number): void {
    this.#held += bytes;
  }

  release(bytes: number): void {
    this.#held -= bytes;
  }
}
