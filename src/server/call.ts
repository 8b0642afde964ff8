import type { Result } from '../protocol/types.js';
import { Cancellation } from '../rpc/cancellation.js';
import type { Exchange, McpRequest } from '../rpc/service.js';
import type { Interactions } from './interaction/index.js';
import type { Interaction } from './interaction/interaction.js';

/** Loads the code for questions and tasks, which most servers never need. */
export type LoadInteractions = () => Promise<Interactions>;
export type Outcome = Result | Promise<Result>;

/** One run of a handler. It may be answered early, with a question or a task, while the handler is still pending. */
export class Call {
  readonly request: McpRequest;
  readonly exchange: Exchange;
  /** Set once the handler has asked a question or started a task, or the request resumes an earlier round. */
  interaction: Interaction | undefined;
  /** The caller has its answer, so the exchange must not be used any more. */
  answered = false;
  readonly #load: LoadInteractions;
  #loading: Promise<Interaction> | undefined;
  #cancellation: Cancellation | undefined;
  #resolve: ((result: Outcome) => void) | undefined;

  constructor(request: McpRequest, exchange: Exchange, load: LoadInteractions) {
    this.request = request;
    this.exchange = exchange;
    this.#load = load;
  }

  /** Follows the request until it is answered; a task outlives it. */
  get cancellation(): Cancellation {
    if (this.#cancellation) return this.#cancellation;
    const own = new Cancellation();
    this.#cancellation = own;
    this.exchange.onCancel((reason) => {
      if (!this.answered) own.cancel(reason);
    });
    return own;
  }

  interact(): Promise<Interaction> {
    this.#loading ??= this.#load().then(async (interactions) => {
      this.interaction = await interactions.open(this);
      return this.interaction;
    });
    return this.#loading;
  }

  answer(result: Outcome): void {
    this.answered = true;
    this.#resolve?.(result);
  }

  /** Synchronous if `work` is, and if the request is a first round that asks nothing. */
  run<Subject>(work: (subject: Subject, call: Call) => Outcome, subject: Subject): Outcome {
    const { requestState, inputResponses } = this.request.params;
    const resumes = requestState != null || inputResponses != null;
    const outcome = resumes ? this.#resume(work, subject) : work(subject, this);
    if (outcome instanceof Promise || outcome.resultType === 'input_required') return this.#follow(outcome);
    this.answered = true;
    return outcome;
  }

  async #resume<Subject>(work: (subject: Subject, call: Call) => Outcome, subject: Subject): Promise<Result> {
    await this.interact();
    return work(subject, this);
  }

  #follow(outcome: Outcome): Promise<Result> {
    return new Promise((resolve) => {
      this.#resolve = resolve;
      const end = (final: Outcome): void => {
        if (this.interaction?.task) this.interaction.task.follow(final);
        else this.answer(final);
      };
      Promise.resolve(outcome).then(
        (result) => end(result.resultType === 'input_required' ? this.#askByResult(result) : result),
        () => end(outcome),
      );
    });
  }

  async #askByResult(result: Result): Promise<Result> {
    return (await this.interact()).askByResult(result);
  }
}

/** `next(value)`, at once unless the value is still to come. */
export function andThen<T, U>(value: T | PromiseLike<T>, next: (value: T) => U | Promise<U>): U | Promise<U> {
  return isPending(value) ? Promise.resolve(value).then(next) : next(value);
}

/** Query builders and other libraries return thenables that are no `Promise`. */
export function isPending<T>(value: T | PromiseLike<T>): value is PromiseLike<T> {
  return typeof (value as PromiseLike<T> | undefined)?.then === 'function';
}

export function isInputRequired(value: unknown): value is Result {
  return (value as Result | undefined)?.resultType === 'input_required';
}
