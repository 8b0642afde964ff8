import { Channel } from '../platform/channel.js';
import { isObject, parseJson, stringifyJson } from '../platform/json.js';
import type { SharedState } from '../platform/shared-state.js';
import { META_SUBSCRIPTION_ID } from '../protocol/constants.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { Params, Result, SubscriptionFilter, Task } from '../protocol/types.js';
import type { Exchange, Identity, McpRequest, Notify } from '../rpc/service.js';
import { invalidParams, requireTasks } from './requests.js';
import { normalized } from './uris.js';

const DEFAULT_MAX_WATCHED = 100_000;
const LISTS = ['tools', 'prompts', 'resources'] as const;

export type ListName = (typeof LISTS)[number];
export type Change = { list: ListName } | { uri: string; fields?: Params };

export interface SubscriptionsOptions {
  shared: SharedState;
  /** Keeps apart the servers that use one `shared`. */
  namespace: string;
  maxWatched?: number;
  /** Follows a task of this caller. Resolves to a function that stops, or to undefined if there is no such task. */
  watchTask?(
    taskId: string,
    identity: Identity | undefined,
    onChange: (task: Task) => void,
  ): Promise<(() => void) | undefined>;
}

const topicOf = (change: Change): string => ('uri' in change ? `uri ${normalized(change.uri)}` : change.list);

function stringsOf(value: unknown, name: string): string[] {
  if (value == null) return [];
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return [...new Set(value)];
  throw invalidParams(`"notifications.${name}" must be a list of strings.`);
}

/** Serves `subscriptions/listen`, and carries changes to the listeners of every replica. */
export class Subscriptions {
  readonly #options: SubscriptionsOptions;
  readonly #channel: string;
  /** Marks our own messages, whose listeners were told directly so that they do not depend on `shared`. */
  readonly #origin = Math.random();
  readonly #topics = new Map<string, Set<(fields?: Params) => void>>();
  readonly #endings = new Set<() => void>();
  #joined: Channel | undefined;
  #count = 0;

  constructor(options: SubscriptionsOptions) {
    this.#options = options;
    this.#channel = `${options.namespace}:changes`;
  }

  /** Tells this replica's listeners only. */
  deliver(change: Change): void {
    for (const tell of this.#topics.get(topicOf(change)) ?? []) tell('uri' in change ? change.fields : undefined);
  }

  /** Never rejects: a lost notification is reported on stderr, since its sender can do nothing about it. */
  async publish(change: Change): Promise<void> {
    this.deliver(change);
    try {
      await this.#options.shared.publish(this.#channel, stringifyJson({ origin: this.#origin, change }));
    } catch (error) {
      console.error(`Other replicas were not told of a change: ${error}`);
    }
  }

  /** Resolves when the caller cancels, or on `close`. */
  async listen({ id, params }: McpRequest, exchange: Exchange): Promise<Result> {
    const wanted = params.notifications;
    if (!isObject(wanted)) throw invalidParams('"notifications" must be an object.');
    const lists = LISTS.filter((list) => wanted[`${list}ListChanged`] === true);
    const uris = stringsOf(wanted.resourceSubscriptions, 'resourceSubscriptions');
    const taskIds = stringsOf(wanted.taskIds, 'taskIds');
    if (taskIds.length > 0) requireTasks(params);

    const _meta = { [META_SUBSCRIPTION_ID]: id };
    const notify: Notify = (method, news) => exchange.notify(method, { ...news, _meta: { ...news?._meta, ..._meta } });
    const stops = [this.#reserve(1 + uris.length + taskIds.length)];
    try {
      await this.#join();
      const granted: SubscriptionFilter = Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true]));
      if (uris.length > 0) granted.resourceSubscriptions = uris;
      // The acknowledgement must come first, so a task's news waits for it.
      let early: Task[] | undefined = [];
      const onTask = (task: Task): unknown => early?.push(task) ?? notify('notifications/tasks', { ...task });
      for (const taskId of taskIds) {
        const stop = await this.#options.watchTask?.(taskId, exchange.identity, onTask);
        if (!stop) continue;
        stops.push(stop);
        granted.taskIds ??= [];
        granted.taskIds.push(taskId);
      }
      notify('notifications/subscriptions/acknowledged', { notifications: granted });
      const waiting = early;
      early = undefined;
      waiting.forEach(onTask);
      for (const list of lists) stops.push(this.#follow({ list }, () => notify(`notifications/${list}/list_changed`)));
      for (const uri of uris) {
        const tell = (fields?: Params): void => notify('notifications/resources/updated', { ...fields, uri });
        stops.push(this.#follow({ uri }, tell));
      }

      await new Promise<void>((end) => {
        this.#endings.add(end);
        stops.push(() => this.#endings.delete(end));
        exchange.onCancel(() => end());
      });
      return { resultType: 'complete', _meta };
    } finally {
      for (const stop of stops) stop();
    }
  }

  /** Ends every subscription with its final result. */
  close(): void {
    for (const end of this.#endings) end();
  }

  #reserve(weight: number): () => void {
    const limit = this.#options.maxWatched ?? DEFAULT_MAX_WATCHED;
    if (this.#count + weight > limit) {
      throw new McpError(
        ErrorCode.InternalError,
        `The server can watch ${limit} things at a time (setting: maxWatched).`,
      );
    }
    this.#count += weight;
    return () => {
      this.#count -= weight;
      if (this.#count > 0) return;
      this.#joined?.close();
      this.#joined = undefined;
    };
  }

  /** If `shared` is down, this replica's own changes still flow, and it tries again while anyone listens. */
  #join(): Promise<void> {
    const hear = (message: string): void => {
      const { origin, change } = parseJson(message, Infinity) as { origin: number; change: Change };
      if (origin !== this.#origin) this.deliver(change);
    };
    // Anything may have changed on another replica meanwhile.
    const onGap = (): void => {
      for (const listeners of this.#topics.values()) for (const tell of listeners) tell();
    };
    this.#joined ??= new Channel(this.#options.shared, this.#channel, hear, onGap);
    return this.#joined.tried;
  }

  #follow(change: Change, tell: (fields?: Params) => void): () => void {
    const topic = topicOf(change);
    const listeners = this.#topics.get(topic) ?? new Set();
    this.#topics.set(topic, listeners.add(tell));
    return () => {
      listeners.delete(tell);
      if (listeners.size === 0) this.#topics.delete(topic);
    };
  }
}
