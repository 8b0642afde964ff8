import { LocalError } from '../../platform/errors.js';
import type { Params, Result, ServerCapabilities, SubscriptionFilter } from '../../protocol/types.js';
import type { Caller } from '../../rpc/caller.js';
import type { RequestOptions } from '../../rpc/connection.js';
import type { Notify } from '../../rpc/service.js';

const LIST_CHANGES: Record<string, keyof SubscriptionFilter> = {
  'notifications/tools/list_changed': 'toolsListChanged',
  'notifications/prompts/list_changed': 'promptsListChanged',
  'notifications/resources/list_changed': 'resourcesListChanged',
};

interface Listener {
  filter: SubscriptionFilter;
  notify: Notify;
  end(error: unknown): void;
}

/** Plays `subscriptions/listen` for a server that broadcasts its changes and knows `resources/subscribe`. */
export class Subscriptions {
  readonly #caller: Caller;
  readonly #listeners = new Set<Listener>();

  constructor(caller: Caller) {
    this.#caller = caller;
    void caller.closed.then((cause) => {
      const error = cause ?? new LocalError('closed', `The connection to ${caller.setup.name} is closed.`);
      for (const listener of this.#listeners) listener.end(error);
    });
  }

  uris(): Set<string> {
    return new Set([...this.#listeners].flatMap(({ filter }) => filter.resourceSubscriptions ?? []));
  }

  async listen(params: Params, capabilities: ServerCapabilities, options: RequestOptions): Promise<Result> {
    const { resourceSubscriptions, taskIds: _, ...lists } = (params.notifications ?? {}) as SubscriptionFilter;
    const uris = (capabilities.resources?.subscribe && resourceSubscriptions) || [];
    const filter: SubscriptionFilter = uris.length > 0 ? { ...lists, resourceSubscriptions: uris } : lists;
    const { signal, cancellation, background, onNotification: notify = () => {} } = options;
    signal?.throwIfAborted();

    let end!: Listener['end'];
    const ended = new Promise<unknown>((resolve) => {
      end = resolve;
    });
    const listener = { filter, notify, end };
    const abort = (): void => end(signal?.reason);
    const keepAlive = background ? undefined : setInterval(() => {}, 2 ** 30);
    signal?.addEventListener('abort', abort);
    cancellation?.onCancel(end);
    this.#listeners.add(listener);
    try {
      await Promise.all(uris.map((uri) => this.#caller.request('resources/subscribe', { uri }, { signal })));
      notify('notifications/subscriptions/acknowledged', { notifications: filter });
      throw await ended;
    } finally {
      clearInterval(keepAlive);
      signal?.removeEventListener('abort', abort);
      this.#listeners.delete(listener);
      const wanted = this.uris();
      for (const uri of uris.filter((each) => !wanted.has(each))) {
        this.#caller.request('resources/unsubscribe', { uri }, { background: true }).catch(() => {});
      }
    }
  }

  announce(method: string, params: Params = {}): void {
    const list = LIST_CHANGES[method];
    const updated = method === 'notifications/resources/updated' ? String(params.uri) : undefined;
    // A server may report a part of the resource that was subscribed to.
    const covers = (uri: string): boolean => updated === uri || !!updated?.startsWith(uri.replace(/\/?$/, '/'));
    for (const { filter, notify, end } of this.#listeners) {
      try {
        if (list ? filter[list] : filter.resourceSubscriptions?.some(covers)) notify(method, params);
      } catch (error) {
        end(error);
      }
    }
  }

  /** After a new session, anything may have changed unannounced. */
  announceEverything(): void {
    for (const method of Object.keys(LIST_CHANGES)) this.announce(method);
    for (const uri of this.uris()) this.announce('notifications/resources/updated', { uri });
  }
}
