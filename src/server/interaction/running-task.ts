import { stringifyJson } from '../../platform/json.js';
import { ErrorCode, McpError, toErrorObject } from '../../protocol/errors.js';
import type { InputRequest, Result, Task } from '../../protocol/types.js';
import { Cancellation } from '../../rpc/cancellation.js';
import { type Ending, hasEnded, type TaskNews, type TaskRecord, type TaskStore } from './task-store.js';

interface Question {
  request: InputRequest;
  resolve(answer: unknown): void;
  timer: NodeJS.Timeout;
}

export function failed(error: unknown): Ending {
  const described = toErrorObject(error);
  return { status: 'failed', statusMessage: described.message, error: described };
}

/** A task as the replica that runs it sees it. It is cancelled when the task ends by anything but its own work. */
export class RunningTask extends Cancellation {
  readonly #store: TaskStore;
  readonly #record: TaskRecord;
  readonly #questionTimeout: number;
  readonly #questions = new Map<string, Question>();
  readonly #stops: (() => void)[];
  #asked = 0;
  #ending: Ending | undefined;
  #writing: Promise<void> = Promise.resolve();
  #queued = false;
  #changed = false;

  constructor(store: TaskStore, record: TaskRecord, questionTimeout: number, onEnd: () => void) {
    super();
    this.#store = store;
    this.#record = record;
    this.#questionTimeout = questionTimeout;
    this.#stops = [onEnd];
  }

  get task(): Task {
    return this.#record.task;
  }

  /** Resolves once any replica can find the task. */
  async start(): Promise<void> {
    try {
      this.#stops.push(await this.#store.subscribe(this.task.taskId, (news) => this.#hear(news)));
      await this.#store.save(this.#record);
    } catch (error) {
      this.#release();
      throw error;
    }
    const heartbeat = setInterval(() => this.#write(), this.#store.lease / 3).unref();
    this.#stops.push(() => clearInterval(heartbeat));
  }

  describe(statusMessage: string): void {
    this.#change({ statusMessage });
  }

  /** Resolves to the caller's unchecked answer. Rejects if the task is cancelled, as it is when no answer comes. */
  ask(request: InputRequest, name = 'question'): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.onCancel(reject);
      if (this.cancelled) return;
      const reason = `No answer came within ${this.#questionTimeout} ms (setting: questionTimeout).`;
      const timer = setTimeout(() => this.abort(reason), this.#questionTimeout).unref();
      this.#questions.set(`${name}-${++this.#asked}`, { request, resolve, timer });
      this.#showQuestions();
    });
  }

  /** Ends the task as its work ends. */
  follow(work: Result | Promise<Result>): void {
    Promise.resolve(work)
      .then((result): Ending => {
        // A result that is no JSON must fail here, or storing it would be retried for ever.
        stringifyJson(result);
        return { status: 'completed', result };
      })
      .catch(failed)
      .then((ending) => this.#end(ending));
  }

  /** Stops the work, and ends the task as failed. */
  abort(reason: string): Promise<void> {
    const error = new McpError(ErrorCode.InternalError, reason);
    const written = this.#end(failed(error));
    this.cancel(error);
    return written;
  }

  #end(ending: Ending): Promise<void> {
    this.#ending ??= ending;
    return this.#write();
  }

  #hear(news: TaskNews): void {
    if ('task' in news) {
      if (hasEnded(news.task)) this.#endedElsewhere();
      return;
    }
    for (const [key, question] of this.#questions) {
      if (!Object.hasOwn(news.answers, key)) continue;
      clearTimeout(question.timer);
      this.#questions.delete(key);
      question.resolve(news.answers[key]);
      this.#showQuestions();
    }
  }

  #endedElsewhere(): void {
    this.#release();
    if (!this.#ending) this.cancel();
  }

  #showQuestions(): void {
    const open = [...this.#questions].map(([key, { request }]) => [key, request]);
    if (open.length === 0) this.#change({ status: 'working', inputRequests: undefined });
    else this.#change({ status: 'input_required', inputRequests: Object.fromEntries(open) });
  }

  #change(changes: Partial<Task>): void {
    this.#record.task = this.#store.stamp(this.task, changes);
    this.#changed = true;
    this.#write();
  }

  /** One write at a time, of the newest state. If one fails, the next heartbeat tries again. */
  #write(): Promise<void> {
    if (!this.#queued) {
      this.#queued = true;
      this.#writing = this.#writing.then(() => this.#flush()).catch(() => {});
    }
    return this.#writing;
  }

  async #flush(): Promise<void> {
    this.#queued = false;
    if (this.#stops.length === 0) return;
    const { taskId, lastUpdatedAt } = this.task;
    if (this.#ending) {
      await this.#store.end(this.#record, this.#ending);
      return this.#release();
    }
    this.#record.task = this.#store.stamp(this.task, { lastUpdatedAt });
    const changed = this.#changed;
    this.#changed = false;
    await this.#store.save(this.#record);
    if (await this.#store.ending(taskId)) this.#endedElsewhere();
    else if (changed) await this.#store.publish(taskId, { task: this.task });
  }

  #release(): void {
    for (const { timer } of this.#questions.values()) clearTimeout(timer);
    for (const stop of this.#stops.splice(0)) stop();
  }
}
