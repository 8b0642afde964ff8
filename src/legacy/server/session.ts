// One handshake-era client, on any transport, as a 2026-07-28 service sees it.
import { LOG_LEVELS, wantsLog } from '../../protocol/constants.js';
import { ErrorCode, McpError } from '../../protocol/errors.js';
import type {
  InputRequests,
  LoggingLevel,
  Meta,
  Params,
  RequestId,
  Result,
  RpcMessage,
  SubscriptionFilter,
} from '../../protocol/types.js';
import type { CallHandler, Dispatcher, Outlet, ServedCall } from '../../rpc/dispatcher.js';
import { errorResponse, idOf, isRequest, shapeProblem } from '../../rpc/envelope.js';
import type { ClientSession, Identity, McpRequest } from '../../rpc/service.js';
import { ROOTS_CHANGED } from '../constants.js';
import { batchOutlet } from './batch.js';
import { ChangeFeed, requireGranted } from './change-feed.js';
import { downgradeError, downgradeResult } from './downgrade.js';
import { BATCH_VERSION, type Handshake, NO_HANDSHAKE, requestMeta, shakeHands } from './handshake.js';
import { Questions } from './questions.js';

const LISTS = ['tools', 'prompts', 'resources'] as const;
const MODERN_ONLY = /^(server\/discover$|subscriptions\/|tasks\/)/;
const DEFAULT_LOG_LEVEL = 'info';
const MAX_URI_LENGTH = 8192;
/** Before a round that asks nothing: the service only wants to be called again. */
const EMPTY_ROUND_DELAY = 100;

/** Something that a client asks to have remembered. */
export type Preference = { logLevel: string } | { uri: string; subscribed: boolean };

/** The other replicas that serve the same session. */
export interface SessionPeers {
  remember(preference: Preference): Promise<void>;
  /** Passes on a message of the client that may concern something running elsewhere. */
  relay(message: RpcMessage): Promise<void>;
  /** Has whichever replica the client listens on send it a notification. */
  announce(method: string, params: Params | undefined): Promise<void>;
}

export class Session implements CallHandler, ClientSession {
  /** Running requests, by id. */
  readonly calls = new Map<RequestId, ServedCall>();
  readonly questions: Questions;
  peers: SessionPeers | undefined;
  readonly #dispatcher: Dispatcher;
  #handshake = NO_HANDSHAKE;
  #logLevel = DEFAULT_LOG_LEVEL;
  #meta: Meta = requestMeta(NO_HANDSHAKE, DEFAULT_LOG_LEVEL);
  readonly #uris = new Set<string>();
  #feed: ChangeFeed | undefined;

  constructor(dispatcher: Dispatcher) {
    this.#dispatcher = dispatcher;
    this.questions = new Questions(dispatcher.limits.inputTimeout);
  }

  get handshake(): Handshake {
    return this.#handshake;
  }

  set handshake(handshake: Handshake) {
    this.#handshake = handshake;
    this.#meta = requestMeta(handshake, this.#logLevel);
    this.#listenQuietly();
  }

  /** Takes any parsed value. `outlet.finish` is called once, whatever it was. */
  receive(value: unknown, outlet: Outlet): void {
    if (Array.isArray(value)) this.#receiveBatch(value, outlet);
    else this.#receiveOne(value, outlet);
  }

  #receiveOne(value: unknown, outlet: Outlet): void {
    const problem = shapeProblem(value);
    const message = value as RpcMessage;
    if (problem) outlet.finish(errorResponse(idOf(value), problem), problem);
    else if (isRequest(message)) {
      const request = message.params ? message : { id: message.id, method: message.method, params: {} };
      this.#dispatcher.run(this, request, outlet, this.calls);
    } else if (this.take(message) || !this.peers) outlet.finish();
    else {
      this.peers.relay(message).then(
        () => outlet.finish(),
        (error) => outlet.finish(errorResponse(null, error), error),
      );
    }
  }

  #receiveBatch(values: unknown[], outlet: Outlet): void {
    const { maxBatchLength } = this.#dispatcher.limits;
    let why: string | undefined;
    if (this.#handshake.version !== BATCH_VERSION) why = `Batches exist only in protocol version ${BATCH_VERSION}`;
    else if (values.length === 0) why = 'A batch may not be empty';
    else if (values.length > maxBatchLength) {
      why = `A batch may hold at most ${maxBatchLength} messages (setting: maxBatchLength)`;
    } else if (values.some((value) => (value as RpcMessage | null)?.method === 'initialize')) {
      why = 'initialize may not be part of a batch';
    }
    if (why) {
      const problem = new McpError(ErrorCode.InvalidRequest, why);
      outlet.finish(errorResponse(null, problem), problem);
      return;
    }
    const each = batchOutlet(outlet, values.length);
    for (const value of values) this.#receiveOne(value, each);
  }

  /** Takes a response or a notification. Returns false if another replica may have a use for it. */
  take(message: RpcMessage): boolean {
    if (message.method === undefined) return this.questions.answer(message);
    if (message.method === ROOTS_CHANGED) {
      this.#dispatcher.service.onRootsChanged?.(this);
      return false;
    }
    if (message.method !== 'notifications/cancelled') return true;
    const call = this.calls.get(message.params?.requestId as RequestId);
    call?.abandon();
    return call !== undefined;
  }

  handle(request: McpRequest, call: ServedCall): Result | Promise<Result> {
    const { method, params } = request;
    switch (method) {
      case 'tools/call':
        return this.#forward(request, call);
      case 'initialize':
        return shakeHands(this.#dispatcher.service, request, call, (handshake) => {
          this.handshake = handshake;
        });
      case 'ping':
        return {};
      case 'logging/setLevel':
        if (LOG_LEVELS.includes(params.level as LoggingLevel)) return this.#set({ logLevel: params.level as string });
        throw new McpError(ErrorCode.InvalidParams, `"level" must be one of ${LOG_LEVELS.join(', ')}`);
      case 'resources/subscribe':
      case 'resources/unsubscribe':
        return this.#subscribe(params.uri, method === 'resources/subscribe', call);
      default:
        if (MODERN_ONLY.test(method)) throw new McpError(ErrorCode.MethodNotFound, `Method not found: ${method}`);
        return this.#forward(request, call);
    }
  }

  #forward({ id, method, params }: McpRequest, call: ServedCall): Result | Promise<Result> {
    const _meta = params._meta ? { ...params._meta, ...this.#meta } : this.#meta;
    const request = { id, method, params: { _meta, ...params } };
    request.params._meta = _meta;
    call.session = this;
    try {
      const result = this.#dispatcher.service.handle(request, call);
      if (result instanceof Promise || result.resultType === 'input_required') {
        return this.#converse(request, call, result);
      }
      return downgradeResult(method, result, this.#handshake.version);
    } catch (error) {
      throw downgradeError(request, error);
    }
  }

  /** Puts the handler's questions to the client and calls it again, until it has a final result. */
  async #converse(request: McpRequest, call: ServedCall, first: Result | Promise<Result>): Promise<Result> {
    const { service, limits } = this.#dispatcher;
    try {
      let result = await first;
      for (let round = 1; result.resultType === 'input_required'; round++) {
        if (round > limits.maxInputRounds) {
          const reason = `The server still had questions after ${round - 1} rounds (setting: maxInputRounds)`;
          throw new McpError(ErrorCode.InternalError, reason);
        }
        const params: Params = { ...request.params, requestState: result.requestState };
        const requests = (result.inputRequests ?? {}) as InputRequests;
        if (Object.keys(requests).length === 0) await new Promise((resolve) => setTimeout(resolve, EMPTY_ROUND_DELAY));
        else params.inputResponses = await this.questions.askAll(requests, call, this.#handshake.clientCapabilities);
        if (call.cancelled) throw call.reason;
        result = await service.handle({ ...request, params }, call);
      }
      return downgradeResult(request.method, result, this.#handshake.version);
    } catch (error) {
      // The service may be holding something for a next round that will not come.
      call.cancel();
      throw downgradeError(request, error);
    }
  }

  async #subscribe(uri: unknown, subscribed: boolean, { identity }: ServedCall): Promise<Result> {
    const { maxSubscribedResources: max } = this.#dispatcher.limits;
    if (typeof uri !== 'string' || uri.length > MAX_URI_LENGTH) {
      throw new McpError(ErrorCode.InvalidParams, `"uri" must be a string of at most ${MAX_URI_LENGTH} characters`);
    }
    if (subscribed && !this.#uris.has(uri) && this.#uris.size >= max) {
      const reason = `A client may subscribe to at most ${max} resources (setting: maxSubscribedResources)`;
      throw new McpError(ErrorCode.InvalidParams, reason);
    }
    if (subscribed && !this.#feed) {
      // The client listens on another replica, or not yet, and is owed the same answer.
      const trial = new ChangeFeed(
        this.#dispatcher.service,
        () => {},
        identity,
        () => {},
      );
      const granted = await trial.listen({ resourceSubscriptions: [uri] }, this.#meta).finally(() => trial.close());
      requireGranted(uri, granted);
    }
    return this.#set({ uri, subscribed });
  }

  async #set(preference: Preference): Promise<Result> {
    if (this.peers) await this.peers.remember(preference);
    if (!this.#apply(preference) || !('uri' in preference)) return {};
    const { uri, subscribed } = preference;
    try {
      const granted = await this.#listen();
      if (subscribed) requireGranted(uri, granted);
      return {};
    } catch (error) {
      this.#uris.delete(uri);
      await this.peers?.remember({ uri, subscribed: false });
      throw error;
    }
  }

  get preferences(): Preference[] {
    return [{ logLevel: this.#logLevel }, ...[...this.#uris].map((uri) => ({ uri, subscribed: true }))];
  }

  /** Takes over what the client asked of another replica. With `complete`, it has no other subscriptions. */
  adopt(preferences: Preference[], complete = false): void {
    const stale = new Set(complete ? this.#uris : []);
    let changed = false;
    for (const preference of preferences) {
      if (this.#apply(preference)) changed = true;
      if ('uri' in preference) stale.delete(preference.uri);
    }
    for (const uri of stale) this.#uris.delete(uri);
    if (changed || stale.size > 0) this.#listenQuietly();
  }

  /** Returns whether the subscriptions changed. */
  #apply(preference: Preference): boolean {
    if ('logLevel' in preference) {
      this.#logLevel = preference.logLevel;
      this.#meta = requestMeta(this.#handshake, this.#logLevel);
      return false;
    }
    if (!preference.subscribed) return this.#uris.delete(preference.uri);
    return this.#uris.size < this.#uris.add(preference.uri).size;
  }

  /** From now on, list changes and resource updates go to `send`. */
  watch(send: (message: RpcMessage) => void, identity?: Identity): void {
    const previous = this.#feed;
    this.#feed = new ChangeFeed(this.#dispatcher.service, send, identity, () => this.announceEverything());
    this.#listenQuietly();
    previous?.close();
  }

  /** Sends on the listening stream. Returns false if there is none here. */
  announce(method: string, params?: Params): boolean {
    this.#feed?.announce(method, params);
    return this.#feed !== undefined;
  }

  notify(method: string, params?: Params): void {
    if (method === 'notifications/message' && !wantsLog(this.#logLevel, params?.level)) return;
    if (this.announce(method, params)) return;
    // A client need not listen at all.
    const [call] = this.calls.values();
    if (call) call.notify(method, params);
    else this.peers?.announce(method, params).catch(() => {});
  }

  unwatch(): void {
    this.#feed?.close();
    this.#feed = undefined;
  }

  #changingLists(): string[] {
    return LISTS.filter((list) => this.#handshake.serverCapabilities[list]?.listChanged);
  }

  #listen(): Promise<SubscriptionFilter | undefined> | undefined {
    const filter: SubscriptionFilter = Object.fromEntries(
      this.#changingLists().map((list) => [`${list}ListChanged`, true]),
    );
    if (this.#uris.size > 0) filter.resourceSubscriptions = [...this.#uris];
    if (Object.keys(filter).length > 0) return this.#feed?.listen(filter, this.#meta);
    this.#feed?.close();
    return undefined;
  }

  /** No request is waiting that a refusal could be reported to. */
  #listenQuietly(): void {
    this.#listen()?.catch(() => {});
  }

  /** Makes the client fetch anew everything that it watches, for when it may have missed a change. */
  announceEverything(): void {
    for (const list of this.#changingLists()) this.announce(`notifications/${list}/list_changed`);
    for (const uri of this.#uris) this.announce('notifications/resources/updated', { uri });
  }

  close(): void {
    this.unwatch();
    const error = new McpError(ErrorCode.InternalError, 'The session ended');
    for (const call of this.calls.values()) call.abandon(error);
    this.questions.close();
  }
}
