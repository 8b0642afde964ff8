// An upstream call that stays open while its caller goes through rounds of questions.
import { isObject } from '../platform/json.js';
import { META_INPUT_KEY } from '../protocol/constants.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { InputRequest, InputResponse, Params, Result } from '../protocol/types.js';
import { Cancellation } from '../rpc/cancellation.js';
import { objectParam, requireAnswerable } from '../server/requests.js';
import { JobEnded } from './job.js';
import type { Visit } from './visit.js';

/** For a call to end by itself once its question has failed. One that is cancelled leaves doubt behind. */
const WIND_DOWN = 1000;
/** So that questions which were sent together are asked in one round. */
const GATHERING = 5;

interface Question {
  request: InputRequest;
  shown: boolean;
  resolve(answer: InputResponse): void;
  reject(error: unknown): void;
}

export class ParkedCall {
  /** For the upstream call, which outlives each round's exchange. */
  readonly cancellation = new Cancellation();
  /** The latest round. */
  visit: Visit;
  /** Whether a round ended in questions, and the next has not begun. */
  waiting = false;
  readonly #questions = new Map<string, Question>();
  /** Answers that came with the first round, before any question. */
  readonly #offered: Params;
  #outcome: Promise<Result> | undefined;
  #endRound: ((result: Result | Promise<Result>) => void) | undefined;
  #asked = 0;
  #givenUp: unknown;

  constructor(visit: Visit) {
    this.visit = visit;
    this.#offered = { ...objectParam(visit.request.params, 'inputResponses') };
  }

  /** Resolves with the call's result, or with the questions that it is waiting on. */
  begin(call: Promise<Result>): Promise<Result> {
    const ended = (): void => {
      this.#outcome = call;
      for (const [key, { shown }] of this.#questions) if (!shown) this.#take(key)?.reject(new JobEnded());
      this.#report();
    };
    call.then(ended, ended);
    return this.#round(this.visit);
  }

  resume(visit: Visit): Promise<Result> {
    const answers = objectParam(visit.request.params, 'inputResponses');
    this.visit = visit;
    this.waiting = false;
    for (const [key, { shown }] of this.#questions) {
      if (shown && Object.hasOwn(answers, key) && isObject(answers[key]))
        this.#take(key)?.resolve(answers[key] as InputResponse);
    }
    return this.#round(visit);
  }

  async ask(request: InputRequest, signal: AbortSignal): Promise<InputResponse> {
    if (this.#givenUp) throw this.#givenUp;
    signal.throwIfAborted();
    requireAnswerable(this.visit.request.params, { ...request, params: request.params ?? {} } as InputRequest);
    const named = (request.params as Params | undefined)?._meta?.[META_INPUT_KEY];
    const key = typeof named === 'string' && !this.#questions.has(named) ? named : `question-${++this.#asked}`;
    // Only under a key of the server's own choosing can a caller know what it answers.
    const offered = key === named && Object.hasOwn(this.#offered, key) && this.#offered[key];
    delete this.#offered[key];
    if (isObject(offered)) return offered as InputResponse;

    return new Promise((resolve, reject) => {
      const question = { request, shown: false, resolve, reject };
      this.#questions.set(key, question);
      signal.addEventListener(
        'abort',
        () => this.#questions.get(key) === question && this.#take(key)?.reject(signal.reason),
      );
      setTimeout(() => this.#report(), GATHERING);
    });
  }

  /** The caller has left, or let a question expire. */
  giveUp(reason: unknown): void {
    if (this.#givenUp) return;
    this.#givenUp = new McpError(
      ErrorCode.InternalError,
      reason instanceof McpError ? reason.reason : 'The caller left, or could not answer.',
    );
    if (this.#questions.size === 0) this.cancellation.cancel(reason);
    else setTimeout(() => this.cancellation.cancel(reason), WIND_DOWN).unref();
    for (const key of this.#questions.keys()) this.#take(key)?.reject(this.#givenUp);
  }

  #take(key: string): Question | undefined {
    const question = this.#questions.get(key);
    this.#questions.delete(key);
    return question;
  }

  #round({ exchange }: Visit): Promise<Result> {
    return new Promise((resolve) => {
      this.#endRound = resolve;
      exchange.onCancel((reason) => this.giveUp(reason));
      this.#report();
    });
  }

  #report(): void {
    const end = this.#endRound;
    if (!end || (!this.#outcome && this.#questions.size === 0)) return;
    this.#endRound = undefined;
    if (this.#outcome) {
      for (const key of this.#questions.keys()) this.#take(key)?.reject(new JobEnded());
      end(this.#outcome);
      return;
    }
    this.waiting = true;
    for (const question of this.#questions.values()) question.shown = true;
    const inputRequests = Object.fromEntries([...this.#questions].map(([key, { request }]) => [key, request]));
    end({ resultType: 'input_required', inputRequests });
  }
}
