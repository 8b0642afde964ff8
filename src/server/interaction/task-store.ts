import { parseJson, stringifyJson } from '../../platform/json.js';
import type { SharedState } from '../../platform/shared-state.js';
import type { Task } from '../../protocol/types.js';

const FORMAT = 'v1';

export interface TaskRecord {
  /** The subject of the caller who started it. */
  owner: string | undefined;
  task: Task;
}

export type Ending = Pick<Task, 'status' | 'statusMessage' | 'result' | 'error'>;

/** What goes over a task's channel. */
export type TaskNews = { task: Task } | { answers: Record<string, unknown> };

export const hasEnded = ({ status }: Task): boolean => status !== 'working' && status !== 'input_required';

const decode = <T>(text: string): T => parseJson(text, Number.POSITIVE_INFINITY) as T;

/**
 * How tasks lie in shared state. Only the replica that runs a task writes its live record and renews its lease.
 * Any replica may write its ending, and the first to do so wins, so an ended task never changes.
 */
export class TaskStore {
  readonly #shared: SharedState;
  readonly #prefix: string;
  readonly #ttl: number;
  readonly lease: number;

  constructor(shared: SharedState, namespace: string, ttl: number, lease: number) {
    this.#shared = shared;
    this.#prefix = `${namespace}:task-${FORMAT}`;
    this.#ttl = ttl;
    this.lease = lease;
  }

  /** `ttlMs` counts from the task's creation, so it grows while the task lives. */
  stamp(task: Task, changes: Partial<Task>): Task {
    const now = new Date();
    const ttlMs = Math.round(now.getTime() - Date.parse(task.createdAt) + this.#ttl);
    return { ...task, lastUpdatedAt: now.toISOString(), ...changes, ttlMs };
  }

  async #read(part: 'live' | 'end', taskId: string): Promise<TaskRecord | undefined> {
    const text = await this.#shared.get(`${this.#prefix}:${part}:${taskId}`);
    return text === undefined ? undefined : decode(text);
  }

  ending(taskId: string): Promise<TaskRecord | undefined> {
    return this.#read('end', taskId);
  }

  async read(taskId: string): Promise<TaskRecord | undefined> {
    const [ended, live] = await Promise.all([this.ending(taskId), this.#read('live', taskId)]);
    return ended ?? live;
  }

  async isLeased(taskId: string): Promise<boolean> {
    return (await this.#shared.get(`${this.#prefix}:lease:${taskId}`)) !== undefined;
  }

  async save(record: TaskRecord): Promise<void> {
    const { taskId } = record.task;
    await this.#shared.set(`${this.#prefix}:lease:${taskId}`, '1', this.lease);
    await this.#shared.set(`${this.#prefix}:live:${taskId}`, stringifyJson(record), this.#ttl);
  }

  /** Returns the ending that stands, which is another if this one came second. */
  async end(
    { owner, task: { inputRequests, statusMessage, ...task } }: TaskRecord,
    ending: Ending,
  ): Promise<TaskRecord> {
    const text = stringifyJson({ owner, task: this.stamp(task, ending) });
    const standing = await this.#shared.claim(`${this.#prefix}:end:${task.taskId}`, text, this.#ttl);
    const record = decode<TaskRecord>(standing);
    if (standing === text) await this.publish(task.taskId, { task: record.task });
    return record;
  }

  publish(taskId: string, news: TaskNews): Promise<boolean> {
    return this.#shared.publish(`${this.#prefix}:${taskId}`, stringifyJson(news));
  }

  subscribe(taskId: string, listener: (news: TaskNews) => void): Promise<() => void> {
    return this.#shared.subscribe(`${this.#prefix}:${taskId}`, (message) => listener(decode(message)));
  }
}
