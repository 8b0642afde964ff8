// Upstream tasks under ids of the gateway's own, which only their owner can use, on any replica.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../client/client.js';
import { isObject, parseJson, stringifyJson } from '../platform/json.js';
import { isReplicated, type SharedState } from '../platform/shared-state.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { Params, Result, Task } from '../protocol/types.js';
import { hasEnded } from '../server/interaction/task-store.js';
import { invalidParams, quoted, requireTasks, stringParam } from '../server/requests.js';
import { maskedTask } from './failures.js';
import type { Fleet } from './fleet.js';
import { Holds } from './holds.js';
import type { Pool } from './pool.js';
import type { Relay } from './relay.js';
import type { Upstream } from './upstream.js';
import type { Visit } from './visit.js';

const SHORTEST_POLL_INTERVAL = 100;
const DEFAULT_POLL_INTERVAL = 500;
const LONGEST_TTL = 7 * 86_400_000;
const LOST = {
  replica: 'The replica that ran the task stopped. Its work may be partly done.',
  server: 'The server that ran the task stopped, and no longer has it. Its work may be partly done.',
};

interface TaskRecord {
  owner: string;
  server: string;
  /** As the upstream first described it, under the upstream's id. */
  task: Task;
  /** The replica that has the process, unless any can reach the server. */
  home?: string;
  /** That process. Its successor may give the same id to another caller's task. */
  process?: string;
  over?: boolean;
  /** How it ended, kept where that replica may go away. */
  ending?: Result;
}

const keyOf = (id: string): string => `gateway-v1:task:${id}`;
const isOver = (state: Result): boolean => hasEnded(state as unknown as Task);

const noSuchTask = (id: string): McpError =>
  invalidParams(`There is no task ${quoted(id)}. It may have expired (setting: taskTtl).`);

function lost({ task }: TaskRecord, message: string): Result {
  return { ...task, status: 'failed', statusMessage: message, error: { code: ErrorCode.InternalError, message } };
}

const processIds = new WeakMap<Client, string>();

function processOf({ main: { server } }: Pool): string | undefined {
  const { client } = server;
  if (client && !processIds.has(client)) processIds.set(client, randomUUID());
  return client && processIds.get(client);
}

const isAtHome = (pool: Pool, { home, process }: TaskRecord): boolean =>
  home === undefined || (process !== undefined && process === processOf(pool));

export class Tasks {
  readonly #fleet: Fleet;
  readonly #relay: Relay;
  readonly #shared: SharedState;
  /** Unfinished tasks in this replica's processes. */
  readonly #running = new Holds<{ pool: Pool; record: TaskRecord }>();

  constructor(fleet: Fleet, relay: Relay, shared: SharedState) {
    this.#fleet = fleet;
    this.#relay = relay;
    this.#shared = shared;
  }

  get running(): number {
    return this.#running.size;
  }

  /** Takes over a task that an upstream has just made. */
  async adopt(created: Result, { subject }: Visit, upstream: Upstream, pool: Pool): Promise<Result> {
    const id = randomUUID();
    const task = created as unknown as Task;
    const place = upstream.local ? { home: this.#relay.id, process: processOf(pool) } : {};
    const record: TaskRecord = { owner: subject, server: upstream.name, task, ...place };
    const { maxTasks } = this.#fleet.limits;
    try {
      if (upstream.local && this.#running.size >= maxTasks) await this.collect();
      if (upstream.local && this.#running.size >= maxTasks) {
        throw new McpError(
          ErrorCode.InternalError,
          `${maxTasks} tasks are running, so this one was cancelled (setting: maxTasks).`,
        );
      }
      await this.#save(id, record);
    } catch (error) {
      this.#send(pool, record, 'tasks/cancel', { taskId: task.taskId }).catch(() => {});
      throw error;
    }
    if (upstream.local) this.#running.add(id, { pool, record }, pool.main.server, this.#lifetime(task));
    return { ...created, taskId: id };
  }

  /** Serves `tasks/get`, `tasks/update` and `tasks/cancel`. */
  async handle(visit: Visit): Promise<Result> {
    const { method, params } = visit.request;
    requireTasks(params);
    const id = stringParam(params, 'taskId');
    let record = await this.#find(id, visit);
    visit.server = record.server;
    if (!record.ending && record.home !== undefined && record.home !== this.#relay.id) {
      const result = await this.#relay.forward(record.home, visit);
      if (result) return result;
      record = await this.#find(id, visit);
      record.ending ??= lost(record, LOST.replica);
    }
    if (record.ending && method !== 'tasks/get') return { resultType: 'complete' };
    const state = record.ending ?? (await this.#ask(id, record, method, params));
    if (isObject(state.result)) this.#fleet.viewFor(visit).uris.translate(record.server, state.result);
    return { ...state, resultType: 'complete', ...('taskId' in state && { taskId: id }) };
  }

  /** Reports each change that `poll` finds. Resolves to a function that stops, or to nothing if there is no such task. */
  async watch(poll: () => Promise<Result>, onChange: (task: Task) => void): Promise<(() => void) | undefined> {
    const first = await poll().catch(() => undefined);
    if (!first) return undefined;
    const stop = new AbortController();
    const follow = async (): Promise<void> => {
      let seen = first.inputRequests || isOver(first) ? '' : stringifyJson({ ...first, ttlMs: 0 });
      for (let state = first; !stop.signal.aborted; state = await poll().catch(() => state)) {
        const { resultType: _, ...task } = state;
        const now = stringifyJson({ ...state, ttlMs: 0 });
        if (now !== seen) onChange(task as unknown as Task);
        if (isOver(state)) return;
        seen = now;
        const interval = Math.max(Number(state.pollIntervalMs) || DEFAULT_POLL_INTERVAL, SHORTEST_POLL_INTERVAL);
        await sleep(interval, undefined, { signal: stop.signal });
      }
    };
    follow().catch(() => {});
    return () => stop.abort();
  }

  /** Asks after every task that runs here, so that those which have ended no longer depend on this replica. */
  async collect(): Promise<void> {
    const look = async (id: string): Promise<void> => {
      const running = this.#running.renew(id);
      if (running) await this.#ask(id, running.record, 'tasks/get', {});
    };
    await Promise.allSettled(this.#running.ids().map(look));
  }

  async #find(id: string, { subject }: Visit): Promise<TaskRecord> {
    const text = await this.#shared.get(keyOf(id));
    const record = text === undefined ? undefined : (parseJson(text, Infinity) as TaskRecord);
    if (record?.owner === subject) return record;
    throw noSuchTask(id);
  }

  async #ask(id: string, record: TaskRecord, method: string, params: Params): Promise<Result> {
    const pool = this.#running.renew(id)?.pool ?? this.#fleet.get(record.server)?.poolFor(record.owner);
    if (!pool) throw invalidParams(`The server of the task ${quoted(id)} has been removed.`);
    const { task, home } = record;
    const state = await this.#look(pool, record, method === 'tasks/get' ? params : {}).catch((error) => {
      // The server has forgotten it.
      if (error instanceof McpError) this.#running.release(id);
      throw error;
    });
    if (!state) {
      this.#running.release(id);
      if (record.over) throw noSuchTask(id);
      return method === 'tasks/get' ? lost(record, LOST.server) : {};
    }
    if (method !== 'tasks/get') return this.#send(pool, record, method, { ...params, taskId: task.taskId });
    const over = isOver(state);
    await this.#save(id, { ...record, over, ending: over && home && isReplicated(this.#shared) ? state : undefined });
    if (over) this.#running.release(id);
    return state;
  }

  /** The task's state, unless its id could by now be that of another: a server that restarts may count anew. */
  async #look(pool: Pool, record: TaskRecord, params: Params): Promise<Result | undefined> {
    const { task, home } = record;
    if (!isAtHome(pool, record)) return undefined;
    const state = await this.#send(pool, record, 'tasks/get', { ...params, taskId: task.taskId });
    return home || state.createdAt === task.createdAt ? maskedTask(state, pool.mask) : undefined;
  }

  async #send(pool: Pool, record: TaskRecord, method: string, params: Params): Promise<Result> {
    if (!isAtHome(pool, record)) throw new McpError(ErrorCode.InternalError, LOST.server);
    return pool.main.server.use((client) => client.send(method, params));
  }

  #lifetime({ ttlMs }: Task): number {
    return Math.max(this.#fleet.limits.taskTtl, Math.min(Number(ttlMs) || 0, LONGEST_TTL));
  }

  #save(id: string, record: TaskRecord): Promise<void> {
    return this.#shared.set(keyOf(id), stringifyJson(record), this.#lifetime(record.task));
  }
}
