import { randomUUID } from 'node:crypto';
import type { SharedState } from '../../platform/shared-state.js';
import { ErrorCode, McpError } from '../../protocol/errors.js';
import type { Result, Task } from '../../protocol/types.js';
import type { Identity, McpRequest } from '../../rpc/service.js';
import { DEFAULT_QUESTION_TIMEOUT, type McpServerOptions } from '../options.js';
import { invalidParams, objectParam, quoted, requireTasks, stringParam } from '../requests.js';
import { failed, RunningTask } from './running-task.js';
import { hasEnded, type TaskRecord, TaskStore } from './task-store.js';

const DEFAULTS = { maxTasks: 1000, taskTtl: 3_600_000, taskLease: 15_000, pollInterval: 500 };

export interface TasksOptions extends Pick<McpServerOptions, 'maxTasks' | 'taskTtl' | 'taskLease' | 'questionTimeout'> {
  shared: SharedState;
  namespace: string;
}

/** The tasks extension. A task runs on one replica; any replica answers for it, to its owner alone. */
export class Tasks {
  readonly #options: TasksOptions;
  readonly #store: TaskStore;
  readonly #running = new Map<string, RunningTask>();

  constructor(options: TasksOptions) {
    const { shared, namespace, taskTtl = DEFAULTS.taskTtl, taskLease = DEFAULTS.taskLease } = options;
    this.#options = options;
    this.#store = new TaskStore(shared, namespace, taskTtl, taskLease);
  }

  async start(identity: Identity | undefined, pollInterval: number = DEFAULTS.pollInterval): Promise<RunningTask> {
    const { maxTasks = DEFAULTS.maxTasks, questionTimeout = DEFAULT_QUESTION_TIMEOUT } = this.#options;
    if (this.#running.size >= maxTasks) {
      throw new McpError(
        ErrorCode.InternalError,
        `${maxTasks} tasks are running (setting: maxTasks). Try again later.`,
      );
    }
    const taskId = randomUUID();
    const now = new Date().toISOString();
    const seed: Task = { taskId, status: 'working', createdAt: now, lastUpdatedAt: now, ttlMs: null };
    const record = {
      owner: identity?.subject,
      task: this.#store.stamp(seed, { pollIntervalMs: Math.round(pollInterval) }),
    };
    const running = new RunningTask(this.#store, record, questionTimeout, () => this.#running.delete(taskId));
    this.#running.set(taskId, running);
    await running.start();
    return running;
  }

  /** Serves `tasks/get`, `tasks/update` and `tasks/cancel`. */
  async handle({ method, params }: McpRequest, identity: Identity | undefined): Promise<Result> {
    requireTasks(params);
    const taskId = stringParam(params, 'taskId');
    const record = await this.#find(taskId, identity);
    if (!record) throw invalidParams(`There is no task ${quoted(taskId)}. It may have expired (setting: taskTtl).`);
    if (method === 'tasks/get') return { resultType: 'complete', ...record.task };
    if (!hasEnded(record.task)) {
      if (method === 'tasks/cancel') await this.#store.end(record, { status: 'cancelled' });
      else await this.#store.publish(taskId, { answers: objectParam(params, 'inputResponses') });
    }
    return { resultType: 'complete' };
  }

  /** Reports each change of a task. Resolves to a function that stops, or to undefined if the caller has no such task. */
  async watch(
    taskId: string,
    identity: Identity | undefined,
    onChange: (task: Task) => void,
  ): Promise<(() => void) | undefined> {
    if (!(await this.#find(taskId, identity))) return undefined;
    let over = false;
    const report = (task: Task): void => {
      if (!over) onChange(task);
      over ||= hasEnded(task);
    };
    const leave = await this.#store.subscribe(taskId, (news) => 'task' in news && report(news.task));
    // A replica that died says nothing, so someone has to look.
    const look = async (first: boolean): Promise<void> => {
      const record = over ? undefined : await this.#find(taskId, identity).catch(() => undefined);
      if (record && (hasEnded(record.task) || (first && record.task.inputRequests))) report(record.task);
    };
    const timer = setInterval(look, this.#store.lease, false).unref();
    await look(true);
    return () => {
      over = true;
      clearInterval(timer);
      leave();
    };
  }

  /** Ends this replica's tasks as failed. */
  async close(): Promise<void> {
    await Promise.all(
      [...this.#running.values()].map((task) => task.abort('The server shut down before the task ended.')),
    );
  }

  async #find(taskId: string, identity: Identity | undefined): Promise<TaskRecord | undefined> {
    const record = await this.#store.read(taskId);
    if (!record || record.owner !== identity?.subject) return undefined;
    if (hasEnded(record.task) || this.#running.has(taskId) || (await this.#store.isLeased(taskId))) return record;
    return this.#store.end(record, failed('The server that ran the task stopped. Its work may be partly done.'));
  }
}
