// Serves `subscriptions/listen`: list changes, resource updates and task states, each to those who may know.
import type { Topic } from '../hub/lists.js';
import type { SharedState } from '../platform/shared-state.js';
import type { Params, Result, SubscriptionFilter } from '../protocol/types.js';
import { Exchange, type Identity, type Notify } from '../rpc/service.js';
import { invalidParams, objectParam } from '../server/requests.js';
import { Subscriptions, type SubscriptionsOptions } from '../server/subscriptions.js';
import type { Policy } from './access.js';
import type { Fleet } from './fleet.js';
import type { Visit } from './visit.js';
import { Watches, watchKey } from './watches.js';

export interface NewsOptions extends Pick<SubscriptionsOptions, 'watchTask'> {
  shared: SharedState;
  policyOf(identity: Identity | undefined): Policy;
}

export class News {
  readonly watches: Watches;
  readonly #fleet: Fleet;
  readonly #options: NewsOptions;
  readonly #subscriptions: Subscriptions;
  readonly #announcing = new Set<Topic>();

  constructor(fleet: Fleet, options: NewsOptions) {
    this.#fleet = fleet;
    this.#options = options;
    this.#subscriptions = new Subscriptions({
      ...options,
      namespace: 'gateway-v1',
      maxWatched: fleet.limits.maxWatched,
    });
    this.watches = new Watches(fleet, options.shared, (uri, local, fields) => {
      // A remote server tells each replica itself.
      if (local) void this.#subscriptions.publish({ uri, fields });
      else this.#subscriptions.deliver({ uri, fields });
    });
  }

  /** Many changes in one go make one notification. */
  announce(list: Topic): void {
    if (this.#announcing.has(list)) return;
    this.#announcing.add(list);
    queueMicrotask(() => {
      this.#announcing.delete(list);
      void this.#subscriptions.publish({ list });
    });
  }

  /** Inside, a resource goes by its watch key, which also says whose process it belongs to. */
  async listen(visit: Visit): Promise<Result> {
    const { request, exchange } = visit;
    const wanted = objectParam(request.params, 'notifications');
    const watched = await this.#resolve(wanted.resourceSubscriptions ?? [], visit);
    const keys = [...watched.keys()];
    const urisOf = (key: unknown): string[] => {
      const { server = '', uris = [] } = watched.get(key as string) ?? {};
      return this.#options.policyOf(exchange.identity).allowsServer(server) ? uris : [];
    };
    const notify: Notify = (method, params = {}) => {
      if (method === 'notifications/resources/updated') {
        for (const uri of urisOf(params.uri)) exchange.notify(method, { ...params, uri });
        return;
      }
      const granted = params.notifications as SubscriptionFilter | undefined;
      if (granted?.resourceSubscriptions) granted.resourceSubscriptions = [...new Set(keys.flatMap(urisOf))];
      exchange.notify(method, params);
    };
    const inner = new Exchange(notify, exchange.identity);
    exchange.onCancel((reason) => inner.cancel(reason));
    try {
      for (const key of keys.length > 0 ? await this.watches.add(keys) : []) watched.delete(key);
      const params: Params = {
        ...request.params,
        notifications: { ...wanted, resourceSubscriptions: [...watched.keys()] },
      };
      return await this.#subscriptions.listen({ ...request, params }, inner);
    } finally {
      this.watches.remove(keys);
    }
  }

  close(): void {
    this.watches.close();
    this.#subscriptions.close();
  }

  /** Leaves out what the caller may not see, as it does what nobody has. */
  async #resolve(uris: unknown, visit: Visit): Promise<Map<string, { server: string; uris: string[] }>> {
    if (!Array.isArray(uris) || !uris.every((uri) => typeof uri === 'string')) {
      throw invalidParams('"notifications.resourceSubscriptions" must be a list of strings.');
    }
    const max = this.#fleet.limits.transport.maxSubscribedResources;
    if (uris.length > max)
      throw invalidParams(`A subscription may name ${max} resources (setting: maxSubscribedResources).`);
    const watched = new Map<string, { server: string; uris: string[] }>();
    if (uris.length === 0) return watched;
    const view = await this.#fleet.currentView(visit, 'resources');
    // A URI may have come to mean several since the caller listed it, and its subscription must not end for that.
    const meant = [...new Set(uris)].flatMap((uri) => view.uris.addresses(uri).map((address) => ({ uri, address })));
    for (const { uri, address } of meant) {
      if (!visit.policy.allowsServer(address.server)) continue;
      const upstream = this.#fleet.get(address.server);
      if (!upstream?.server.memory.description?.capabilities.resources?.subscribe) continue;
      const key = watchKey(upstream.name, upstream.ownerFor(visit.subject), address.uri);
      watched.set(key, { server: upstream.name, uris: [...(watched.get(key)?.uris ?? []), uri] });
    }
    return watched;
  }
}
