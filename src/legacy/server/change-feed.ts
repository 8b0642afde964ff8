// List changes and resource updates for one client, drawn from the service's `subscriptions/listen`.
import { META_SUBSCRIPTION_ID } from '../../protocol/constants.js';
import { McpError } from '../../protocol/errors.js';
import type { Meta, Params, RpcMessage, SubscriptionFilter } from '../../protocol/types.js';
import { Exchange, type Identity, type Service } from '../../rpc/service.js';
import { RESOURCE_NOT_FOUND } from '../constants.js';
import { withoutKey } from './downgrade.js';

const RETRY_DELAY = 1000;

/** `granted` is missing if a newer filter took over first. */
export function requireGranted(uri: string, granted: SubscriptionFilter | undefined): void {
  if (!granted || granted.resourceSubscriptions?.includes(uri)) return;
  throw new McpError(RESOURCE_NOT_FOUND, 'There is no such resource, or it cannot be watched', { uri });
}

export class ChangeFeed {
  readonly #service: Service;
  readonly #send: (message: RpcMessage) => void;
  readonly #identity: Identity | undefined;
  /** Runs when a subscription that had lapsed is in force again. */
  readonly #onGap: () => void;
  #lapsed = false;
  /** Oldest first. An older one goes on until a newer is acknowledged, so that nothing falls between them. */
  readonly #listens: Exchange[] = [];
  #retry: NodeJS.Timeout | undefined;

  constructor(
    service: Service,
    send: (message: RpcMessage) => void,
    identity: Identity | undefined,
    onGap: () => void,
  ) {
    this.#service = service;
    this.#send = send;
    this.#identity = identity;
    this.#onGap = onGap;
  }

  /** Replaces the filter. Resolves to what was granted once it is in force, and rejects if the service refuses it. */
  listen(notifications: SubscriptionFilter, _meta: Meta): Promise<SubscriptionFilter | undefined> {
    clearTimeout(this.#retry);
    return new Promise((resolve, reject) => {
      let acknowledged = false;
      const exchange = new Exchange((method, params) => {
        if (exchange.cancelled) return;
        if (method !== 'notifications/subscriptions/acknowledged') return this.announce(method, params);
        acknowledged = true;
        for (const older of this.#listens.splice(0, this.#listens.indexOf(exchange))) older.cancel();
        if (this.#lapsed) this.#onGap();
        this.#lapsed = false;
        resolve(params?.notifications as SubscriptionFilter | undefined);
      }, this.#identity);
      exchange.onCancel(() => resolve(undefined));
      this.#listens.push(exchange);

      const request = { id: crypto.randomUUID(), method: 'subscriptions/listen', params: { notifications, _meta } };
      new Promise((end) => end(this.#service.handle(request, exchange)))
        .then(() => resolve(undefined), reject)
        .then(() => {
          if (exchange.cancelled) return;
          const wasNewest = this.#listens.at(-1) === exchange;
          this.#listens.splice(this.#listens.indexOf(exchange), 1);
          exchange.cancel();
          // The client cannot tell that its subscription ended, so it cannot be the one to renew it.
          if (acknowledged && wasNewest) this.#renew(notifications, _meta);
        });
    });
  }

  #renew(notifications: SubscriptionFilter, meta: Meta): void {
    this.#lapsed = true;
    const timer = setTimeout(() => {
      this.listen(notifications, meta).catch(() => {
        if (this.#retry === timer) this.#renew(notifications, meta);
      });
    }, RETRY_DELAY).unref();
    this.#retry = timer;
  }

  announce(method: string, params?: Params): void {
    const _meta = withoutKey(params?._meta, META_SUBSCRIPTION_ID);
    this.#send({ jsonrpc: '2.0', method, params: { ...params, _meta } });
  }

  close(): void {
    clearTimeout(this.#retry);
    this.#retry = undefined;
    for (const exchange of this.#listens.splice(0)) exchange.cancel();
  }
}
