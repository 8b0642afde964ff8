import { isObject, type JsonObject } from '../../platform/json.js';
import { ErrorCode, McpError } from '../../protocol/errors.js';
import type {
  CreateMessageRequestParams,
  CreateMessageResult,
  ElicitResult,
  InputRequest,
  InputRequests,
  Result,
  Root,
} from '../../protocol/types.js';
import type { Call } from '../call.js';
import { invalidParams, objectParam, requireAnswerable, requireTasks, supportsTasks } from '../requests.js';
import type { Interactions } from './index.js';
import { elicitation, type Question, rootsQuestion, sampling } from './questions.js';
import { fingerprint } from './request-state.js';
import type { RunningTask } from './running-task.js';
import { Steps } from './steps.js';

const DEFAULT_MAX_ROUNDS = 30;

/** What one round hands to the next, sealed. */
export interface Memory {
  round: number;
  /** The fingerprint of each open question, by its key, so that an answer counts only for the question it was given to. */
  asked: Record<string, string>;
  /** Earlier answers, by question. */
  answers: JsonObject;
  /** The results of `once`, as JSON. */
  steps: Record<string, string>;
  /** The `requestState` of a handler that asks by hand. */
  handlerState?: string;
}

const never = (): Promise<never> => new Promise(() => {});

/** One round of a call that asks questions or becomes a task. */
export class Interaction {
  task: RunningTask | undefined;
  readonly #call: Call;
  readonly #services: Interactions;
  readonly #memory: Memory;
  readonly #responses: JsonObject;
  readonly #open = new Map<string, { request: InputRequest; id: string }>();
  readonly #timesAsked = new Map<string, number>();
  readonly #steps: Steps;
  #starting: Promise<boolean> | undefined;
  #suspended = false;

  constructor(call: Call, services: Interactions, memory: Memory = { round: 0, asked: {}, answers: {}, steps: {} }) {
    this.#call = call;
    this.#services = services;
    this.#memory = memory;
    this.#steps = new Steps(memory.steps);
    this.#responses = objectParam(call.request.params, 'inputResponses');
  }

  get handlerState(): string | undefined {
    return this.#memory.handlerState;
  }

  elicit(params: JsonObject, key?: string): Promise<ElicitResult> {
    return this.#ask(elicitation(params, this.#services.options), key);
  }

  sample(params: CreateMessageRequestParams, key?: string): Promise<CreateMessageResult> {
    return this.#ask(sampling(params), key);
  }

  roots(key?: string): Promise<Root[]> {
    return this.#ask(rootsQuestion, key);
  }

  once<T>(name: string, step: () => T | Promise<T>): Promise<T> {
    return this.#suspended ? never() : this.#steps.once(name, step);
  }

  startTask({ required, pollInterval }: { required?: boolean; pollInterval?: number }): Promise<boolean> {
    const { request, exchange } = this.#call;
    if (request.method !== 'tools/call') throw new TypeError('Only a tool can start a task.');
    if (required) requireTasks(request.params);
    if (this.#open.size > 0) return never();
    if (!supportsTasks(request.params)) return Promise.resolve(false);
    this.#starting ??= this.#services.tasks.start(exchange.identity, pollInterval).then(async (task) => {
      if (this.#call.answered || exchange.cancelled) {
        await task.abort('The call ended before its task began.');
        return exchange.cancelled ? Promise.reject(exchange.reason) : false;
      }
      this.task = task;
      task.onCancel((reason) => this.#call.cancellation.cancel(reason));
      this.#call.answer({ resultType: 'task', ...task.task });
      return true;
    });
    return this.#starting;
  }

  /** For a handler that returned `input_required` itself. */
  askByResult({ inputRequests, requestState, ...rest }: Result): Promise<Result> {
    if (this.task) throw new TypeError('A task must ask with context.elicit, context.sample or context.roots.');
    for (const request of Object.values((inputRequests ?? {}) as InputRequests)) {
      requireAnswerable(this.#call.request.params, request);
    }
    return this.#nextRound({ ...rest, inputRequests }, { asked: {}, handlerState: requestState as string | undefined });
  }

  async #ask<Answer>({ request, read }: Question<Answer>, name: string | undefined): Promise<Answer> {
    const { method, params } = this.#call.request;
    if (method === 'resources/list') throw new TypeError('A question cannot be asked while listing.');
    if (this.#steps.isInside) throw new TypeError('A question cannot be asked inside context.once(); ask it first.');
    requireAnswerable(params, request);
    const content = fingerprint(request).slice(0, 16);
    const times = (this.#timesAsked.get(content) ?? 0) + 1;
    this.#timesAsked.set(content, times);
    const id = `${content}-${times}`;

    if (this.#starting) await this.#starting;
    const given = this.task ? await this.task.ask(request, name) : this.#recall(id, name ?? id);
    if (given === undefined) {
      if (this.#open.size === 0) this.#suspend();
      this.#open.set(name === undefined || this.#open.has(name) ? id : name, { request, id });
      return never();
    }
    const outcome = isObject(given) ? await read(given) : { problem: 'expected an object' };
    if ('problem' in outcome) throw invalidParams(`The answer to ${request.method} is not valid: ${outcome.problem}`);
    return outcome.value;
  }

  #recall(id: string, name: string): unknown {
    const { answers, asked, round } = this.#memory;
    const key = round === 0 ? name : Object.keys(asked).find((candidate) => asked[candidate] === id);
    if (key !== undefined && Object.hasOwn(this.#responses, key)) answers[id] ??= this.#responses[key] ?? undefined;
    return answers[id];
  }

  /** Waits a turn for questions asked in parallel, and for steps under way, which must not run twice. */
  async #suspend(): Promise<void> {
    await new Promise(setImmediate);
    while (this.#steps.running.size > 0) await Promise.allSettled(this.#steps.running);
    this.#suspended = true;
    if (this.#call.answered) return;
    const open = [...this.#open];
    const inputRequests = Object.fromEntries(open.map(([key, { request }]) => [key, request]));
    const asked = Object.fromEntries(open.map(([key, { id }]) => [key, id]));
    this.#call.answer(this.#nextRound({ inputRequests }, { asked }));
    this.#call.cancellation.cancel(new DOMException('This run of the handler ended in a question', 'AbortError'));
  }

  async #nextRound(result: Result, changes: Partial<Memory>): Promise<Result> {
    const { maxRounds = DEFAULT_MAX_ROUNDS } = this.#services.options;
    const memory = { ...this.#memory, ...changes, round: this.#memory.round + 1 };
    if (memory.round > maxRounds) {
      const hint = 'If a question holds a random value or the time, make that value with context.once().';
      throw new McpError(
        ErrorCode.InternalError,
        `Still asking after ${maxRounds} rounds (setting: maxRounds). ${hint}`,
      );
    }
    const { request, exchange } = this.#call;
    const requestState = await this.#services.states.seal(memory, request, exchange.identity);
    return { ...result, resultType: 'input_required', requestState };
  }
}
