import type { Part, ToolCall } from '../models/types.js';
import { stringifyJson } from '../platform/json.js';

/** A tool that takes this long to succeed is waiting for something, as a poll or a sleep between polls does. */
const WAITING_MS = 2000;
const TIMES_BEFORE_NOTE = 3;

/** Notices a model that makes the same calls and gets the same results. A result that changes is progress. */
export class Repeats {
  readonly #latest = new Map<string, { shown: string; times: number }>();
  #progressed = false;
  #idleRounds = 0;

  /** Returns a note for the model, once it has had this result often enough. */
  record(call: ToolCall, text: string, images: Part[], succeededAfter: number): string | undefined {
    const key = stringifyJson([call.name, call.arguments]);
    const shown = images.length > 0 ? text + stringifyJson(images) : text;
    const latest = this.#latest.get(key);
    const times = latest?.shown === shown ? latest.times + 1 : 1;
    this.#latest.set(key, { shown, times });
    const progress = times === 1 || succeededAfter >= WAITING_MS;
    this.#progressed ||= progress;
    if (progress || times < TIMES_BEFORE_NOTE) return undefined;
    return `[This call has now given the same result ${times} times. Unless you are waiting for it to change, do something else or answer.]`;
  }

  /** Ends a round, and returns how many in a row brought nothing new. */
  endRound(): number {
    this.#idleRounds = this.#progressed ? 0 : this.#idleRounds + 1;
    this.#progressed = false;
    return this.#idleRounds;
  }
}
