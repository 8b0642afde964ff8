import type { Part, ToolCall } from '../models/types.js';
import { stringifyJson } from '../platform/json.js';

/** A tool that takes this long to succeed is waiting for something, as a poll or a sleep between polls does. */
const WAITING_MS = 2000;
const TIMES_BEFORE_NOTE = 3;
/** A short result with one of these words is a job's status, and asking for it again is honest polling. */
const UNDER_WAY =
  /\b(pending|queued|running|processing|in.progress|not (yet )?ready)\b|(进行|处理|运行|排队|等待|生成)中/i;
const STATUS_CHARS = 300;

/** Notices a model that makes the same calls and gets the same results. A result that changes is progress. */
export class Repeats {
  readonly #latest = new Map<string, { shown: string; times: number }>();
  #progressed = false;
  #idleRounds = 0;

  /** Returns a note for the model, once it has had this result often enough. */
  record(call: ToolCall, text: string, images: Part[], succeededAfter: number | undefined): string | undefined {
    const key = stringifyJson([call.name, call.arguments]);
    const shown = images.length > 0 ? text + stringifyJson(images) : text;
    const latest = this.#latest.get(key);
    const times = latest?.shown === shown ? latest.times + 1 : 1;
    this.#latest.set(key, { shown, times });
    const waiting =
      succeededAfter !== undefined &&
      (succeededAfter >= WAITING_MS || (text.length <= STATUS_CHARS && UNDER_WAY.test(text)));
    const progress = times === 1 || waiting;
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
