// Sees a request through to its final result: answers the server's questions, and follows its task.
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessAborted } from '../platform/abort.js';
import { LocalError } from '../platform/errors.js';
import { isObject } from '../platform/json.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { InputRequests, InputResponses, Params, Result, Task } from '../protocol/types.js';
import type { Connection, RequestOptions } from '../rpc/connection.js';
import type { Setup } from './setup.js';

const DEFAULT_MAX_ROUNDS = 20;
const DEFAULT_POLL_INTERVAL = 500;
const SHORTEST_POLL_INTERVAL = 10;
/** Between rounds that carry only state, which is how a busy server says "not yet". */
const RETRY_PAUSE = 100;

export const isFinal = ({ resultType }: Result): boolean => (resultType ?? 'complete') === 'complete';

export class Rounds {
  readonly #connection: Connection;
  readonly #setup: Setup;
  readonly #options: RequestOptions;
  readonly #signal: AbortSignal;

  constructor(connection: Connection, setup: Setup, options: RequestOptions) {
    this.#connection = connection;
    this.#setup = setup;
    this.#options = options;
    this.#signal = options.signal ?? options.cancellation?.signal ?? new AbortController().signal;
  }

  async finish(method: string, params: Params, first: Result): Promise<Result> {
    const { name, options } = this.#setup;
    const maxRounds = options.maxInputRounds ?? DEFAULT_MAX_ROUNDS;
    let result = first;
    for (let round = 0; !isFinal(result); round++) {
      if (result.resultType === 'task') return this.#follow(result as unknown as Task);
      if (result.resultType !== 'input_required') {
        const message = `${name} answered ${method} with the unknown resultType "${result.resultType}".`;
        throw new LocalError('bad_response', message, { server: name, outcomeUnknown: true });
      }
      if (round === maxRounds) {
        const message = `${name} still asks for input after ${maxRounds} rounds (setting: maxInputRounds).`;
        throw new LocalError('limit', message, { server: name });
      }
      const requests = isObject(result.inputRequests) ? (result.inputRequests as InputRequests) : undefined;
      if (!requests) await this.#pause(RETRY_PAUSE);
      const inputResponses = requests && (await this.#answer(requests));
      const requestState = result.requestState ?? undefined;
      result = await this.#connection.request(method, { ...params, inputResponses, requestState }, this.#options);
    }
    return result;
  }

  async #pause(milliseconds: number): Promise<void> {
    await sleep(milliseconds, undefined, { signal: this.#signal }).catch(() => this.#signal.throwIfAborted());
  }

  /** One at a time, since a person may be answering. An abort does not wait for that person. */
  async #answer(requests: InputRequests): Promise<InputResponses> {
    const onInput = this.#options.onInput ?? this.#setup.onInput;
    const answers: [string, InputResponses[string]][] = [];
    for (const [key, request] of Object.entries(requests)) {
      answers.push([key, await unlessAborted(onInput(request, this.#signal), this.#signal)]);
    }
    return Object.fromEntries(answers);
  }

  async #follow(created: Task): Promise<Result> {
    const { name, limits, mask } = this.#setup;
    const { taskId } = created;
    const limit = this.#options.maxTotalTimeout ?? limits.maxTotalTimeout;
    const deadline = performance.now() + limit;
    const answered = new Set<string>();
    let task = created;
    try {
      for (let polls = 0; ; polls++) {
        // The first answer is only a handle, so a task that is already done shows its result at the first poll.
        if (polls > 0) {
          const interval = Math.max(task.pollIntervalMs ?? DEFAULT_POLL_INTERVAL, SHORTEST_POLL_INTERVAL);
          await this.#pause(Math.min(interval, Math.max(deadline - performance.now(), 0)));
        }
        const { statusMessage } = task;
        task = (await this.#connection.request('tasks/get', { taskId }, this.#options)) as unknown as Task;
        if (task.status === 'completed') return task.result ?? {};
        if (task.status === 'failed' || task.status === 'cancelled') break;
        if (performance.now() >= deadline) {
          const message = `${name} did not finish its task in ${limit / 1000} s (setting: maxTotalTimeout).`;
          throw new LocalError('timeout', message, { server: name, outcomeUnknown: true });
        }
        if (task.statusMessage && task.statusMessage !== statusMessage) {
          this.#options.onprogress?.({ progress: polls, message: task.statusMessage });
        }
        const fresh = Object.entries(task.inputRequests ?? {}).filter(([key]) => !answered.has(key));
        if (fresh.length === 0) continue;
        for (const [key] of fresh) answered.add(key);
        const inputResponses = await this.#answer(Object.fromEntries(fresh));
        await this.#connection.request('tasks/update', { taskId, inputResponses }, this.#options);
      }
    } catch (error) {
      this.#connection.request('tasks/cancel', { taskId }, { background: true }).catch(() => {});
      throw error;
    }
    const reason = task.error?.message ?? task.statusMessage ?? `The task was ${task.status}`;
    throw new McpError(task.error?.code ?? ErrorCode.InternalError, mask(reason), mask(task.error?.data), name);
  }
}
