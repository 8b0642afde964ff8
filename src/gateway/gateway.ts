import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Hub } from '../hub/hub.js';
import { TOPICS } from '../hub/lists.js';
import type { HubEvent, ServerSource } from '../hub/types.js';
import { messageOf } from '../platform/errors.js';
import { isReplicated, MemoryState, type SharedState } from '../platform/shared-state.js';
import { atMost } from '../platform/timers.js';
import { META_CLIENT_CAPABILITIES, TASKS_EXTENSION } from '../protocol/constants.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { JsonSchema, Result } from '../protocol/types.js';
import { BusyError } from '../rpc/busy.js';
import { type ClientSession, Exchange, type Identity, type McpRequest, type Service } from '../rpc/service.js';
import { Access } from './access.js';
import { type AuditEntry, auditEntry, RefusalTally } from './audit.js';
import { Calls } from './calls.js';
import { maskedRefusal, publicFailure } from './failures.js';
import { Fleet } from './fleet.js';
import { discovery, LIST_TOPICS, list } from './listing.js';
import { Metrics, type Outcome } from './metrics.js';
import { News } from './news.js';
import { Quotas } from './quotas.js';
import { Relay } from './relay.js';
import { cameThrough } from './rings.js';
import { Router } from './router.js';
import type { GatewaySettings } from './settings.js';
import { Tasks } from './tasks.js';
import { Visit } from './visit.js';

const TASK_METHODS = new Set(['tasks/get', 'tasks/update', 'tasks/cancel']);
/** Opening a connection, and following work that was counted when it began, cost a caller nothing. */
const FREE_METHODS = new Set(['server/discover', 'subscriptions/listen', ...TASK_METHODS]);
const DRAIN_POLL = 100;
/** For the results of finished tasks, even if some call has used up the time to drain. */
const LAST_COLLECTION = 3000;

/** What a new config may change. */
export interface GatewayConfig {
  settings: GatewaySettings;
  /** The same for every gateway with these servers, so that one can tell when it is calling itself. */
  signature: string;
  /** By server, what must not reach a caller in an error or a log line. */
  secrets: Record<string, string[]>;
  /** By server, every value that its config entry holds. A refusal loses even its paths and plain words. */
  configured: Record<string, string[]>;
}

export interface GatewayOptions extends GatewayConfig {
  /** The one client is the user who started the gateway, as on stdio. */
  soleClient: boolean;
  /** Offer `find_tools` and `call_tool` in place of every tool. */
  search: boolean;
  shared?: SharedState;
  /** From the processes that the gateway starts beside the hub's. */
  onEvent?(event: HubEvent): void;
  /** The cause of a failure that its caller was told only the gist of. */
  onFailure(error: unknown): void;
  onAudit?(entry: AuditEntry): void;
}

function outcomeOf(result: Result): Outcome {
  if (result.resultType === 'input_required' || result.resultType === 'task') return result.resultType;
  return result.isError ? 'tool_error' : 'ok';
}

/** A hub served as a server. */
export class Gateway implements Service {
  readonly shared: SharedState;
  readonly fleet: Fleet;
  readonly metrics = new Metrics();
  readonly calls: Calls;
  readonly tasks: Tasks;
  access: Access;
  /** Whether the first start of the servers is over. */
  started = false;
  /** It takes no new work, and stays within reach only for the answers to its questions. */
  leaving = false;
  readonly #options: GatewayOptions;
  readonly #quotas: Quotas;
  readonly #relay: Relay;
  readonly #router: Router;
  readonly #news: News;
  readonly #refusals: RefusalTally | undefined;
  #configured: Record<string, string[]>;

  constructor(hub: Hub, options: GatewayOptions) {
    const { shared = new MemoryState(), settings, soleClient, onEvent } = options;
    this.shared = shared;
    this.access = new Access(settings);
    this.#options = options;
    this.#configured = options.configured;
    this.#quotas = new Quotas(shared);
    this.#refusals = options.onAudit && new RefusalTally(options.onAudit);
    this.fleet = new Fleet(hub, {
      soleClient,
      limits: settings,
      signature: options.signature,
      secrets: options.secrets,
      manyCallers: this.access.tellsCallersApart,
      onEvent,
      onListChanged: (topic) => this.started && this.#news.announce(topic),
      onStatus: () => this.#news.watches.renew(),
    });
    this.#relay = new Relay(shared, (request, exchange) => this.#serveUncounted(request, exchange));
    this.tasks = new Tasks(this.fleet, this.#relay, shared);
    this.calls = new Calls(this.fleet, this.#relay, this.tasks, shared);
    this.#router = new Router(this.fleet, this.calls, options.search);
    this.#news = new News(this.fleet, {
      shared,
      policyOf: (identity) => this.access.policyOf(identity),
      watchTask: (taskId, identity, onChange) => this.tasks.watch(() => this.#pollTask(taskId, identity), onChange),
    });
  }

  /** Starts the servers, as the first request otherwise does. Rejects if a `required` one cannot start. */
  async start(first?: Visit): Promise<void> {
    await this.fleet.start(first);
    this.started = true;
  }

  readonly handle = async (request: McpRequest, exchange: Exchange): Promise<Result> => {
    const visit = new Visit(request, exchange, this.access.policyOf(exchange.identity));
    try {
      this.#admit(visit);
      if (!this.started) await this.start(visit);
      if (this.fleet.soleClient) this.fleet.soleSession ??= exchange.session;
      const result = await (this.#quotas.concern(visit) ? this.#serveWithinQuota(visit) : this.#serve(visit));
      this.#record(visit, outcomeOf(result));
      return result;
    } catch (error) {
      let outcome: Outcome = exchange.cancelled ? 'cancelled' : 'error';
      if (error instanceof BusyError) outcome = error.status === 429 ? 'rate_limited' : 'busy';
      const shown = this.#shown(error, visit);
      this.#record(visit, outcome, shown);
      throw shown;
    }
  };

  toolSchema(name: string, identity?: Identity): JsonSchema | undefined {
    const caller = { subject: identity?.subject ?? '', profile: 0, policy: this.access.policyOf(identity) };
    return this.#router.findTool(name, caller)?.inputSchema as JsonSchema | undefined;
  }

  onRootsChanged(session: ClientSession): void {
    this.fleet.forgetRoots(session);
  }

  onRefusal(status: number, identity: Identity | undefined): void {
    this.metrics.recordRefusal(status);
    this.#refusals?.add(status, identity?.subject);
  }

  /** Unchanged servers keep running, and the others finish their calls first. Throws before it changes anything. */
  update(servers: Record<string, ServerSource>, config: GatewayConfig): Promise<void> {
    const { settings, signature, secrets, configured } = config;
    const before = this.access;
    this.access = new Access(settings);
    this.fleet.limits = settings;
    this.fleet.signature = signature;
    this.fleet.secrets = secrets;
    this.#configured = configured;
    this.fleet.manyCallers ||= this.access.tellsCallersApart;
    if (!isDeepStrictEqual(before.allowLists, this.access.allowLists))
      for (const topic of TOPICS) this.#news.announce(topic);
    return this.fleet.update(servers);
  }

  /** With no other replica to pass answers on, callers that may be asked something need this one to go on listening. */
  async finishQuestions(deadline: number): Promise<void> {
    while (!isReplicated(this.shared) && this.calls.conversations > 0 && Date.now() < deadline) {
      this.leaving = true;
      await sleep(DRAIN_POLL);
    }
  }

  /** Goes on serving, through the other replicas, the questions and tasks that only this one can. */
  async drain(deadline: number): Promise<void> {
    while (isReplicated(this.shared)) {
      await atMost(Math.max(LAST_COLLECTION, deadline - Date.now()), this.tasks.collect());
      if (Date.now() >= deadline || this.calls.pending + this.tasks.running + this.#relay.inFlight === 0) return;
      await sleep(DRAIN_POLL);
    }
  }

  async close(): Promise<void> {
    this.#relay.close();
    this.#news.close();
    this.#refusals?.flush();
    await this.fleet.close();
  }

  #admit({ request, callingGateway }: Visit): void {
    if (cameThrough(request.params, this.fleet.signature)) {
      throw new McpError(ErrorCode.InvalidParams, 'Gateways that list each other passed this round, and none has it.');
    }
    if (callingGateway === this.fleet.signature) {
      throw new McpError(ErrorCode.InvalidRequest, 'This server is the gateway itself. Take it out of its own config.');
    }
    if (this.leaving && !this.#continues(request) && !TASK_METHODS.has(request.method)) {
      throw new BusyError(503, 'The gateway is shutting down.');
    }
  }

  async #serveWithinQuota(visit: Visit): Promise<Result> {
    const { request, exchange } = visit;
    if (FREE_METHODS.has(request.method)) return this.#serve(visit);
    const resumes = !exchange.session && this.#continues(request);
    const round = resumes ? await this.calls.openRound(visit).catch(() => undefined) : undefined;
    return this.#quotas.within(visit, round, () => this.#serve(visit));
  }

  #continues({ method, params }: McpRequest): boolean {
    return params.requestState != null && !LIST_TOPICS.has(method);
  }

  #serve(visit: Visit): Promise<Result> {
    const { request } = visit;
    if (request.method === 'server/discover') {
      return Promise.resolve(discovery(visit, this.fleet.viewFor(visit)));
    }
    if (request.method === 'subscriptions/listen') return this.#news.listen(visit);
    if (TASK_METHODS.has(request.method)) return this.tasks.handle(visit);
    if (this.#continues(request)) return this.#nextRound(visit);
    const topic = LIST_TOPICS.get(request.method);
    if (!topic) return this.#router.route(visit);
    return this.fleet
      .currentView(visit, topic)
      .then((view) => list(visit, view, this.#options.search, this.fleet.signature));
  }

  async #nextRound(visit: Visit): Promise<Result> {
    const round = await this.calls.openRound(visit);
    [visit.server, visit.target] = [round.server, round.target];
    if (round.home === undefined || round.home === this.#relay.id) return this.#router.route(visit, round);
    const result = await this.#relay.forward(round.home, visit);
    if (result) return result;
    // A modern server judges its own state, which may well be good for another of its processes.
    if (!round.parked) return this.#router.route(visit, round);
    const reason = 'The replica that ran this call stopped, so its outcome is unknown. It was not run again.';
    throw new McpError(ErrorCode.InternalError, reason, { outcomeUnknown: true });
  }

  /** For a request that another replica, or a subscription, has accounted for. */
  async #serveUncounted(request: McpRequest, exchange: Exchange): Promise<Result> {
    const visit = new Visit(request, exchange, this.access.policyOf(exchange.identity));
    try {
      return await this.#serve(visit);
    } catch (error) {
      throw this.#shown(error, visit);
    }
  }

  #pollTask(taskId: string, identity: Identity | undefined): Promise<Result> {
    const _meta = { [META_CLIENT_CAPABILITIES]: { extensions: { [TASKS_EXTENSION]: {} } } };
    return this.#serveUncounted(
      { id: 0, method: 'tasks/get', params: { taskId, _meta } },
      new Exchange(() => {}, identity),
    );
  }

  #shown(error: unknown, { exchange }: Visit): unknown {
    if (error instanceof McpError)
      return error.server === undefined
        ? error
        : maskedRefusal(error, this.fleet.maskOf(error.server, this.#configured[error.server]));
    if (exchange.cancelled) return new McpError(ErrorCode.InternalError, 'The request was cancelled.');
    if (this.fleet.soleClient) return new McpError(ErrorCode.InternalError, messageOf(error));
    this.#options.onFailure(error);
    return publicFailure(error);
  }

  #record(visit: Visit, outcome: Outcome, error?: unknown): void {
    const milliseconds = performance.now() - visit.started;
    this.metrics.record(visit, outcome, milliseconds);
    this.#options.onAudit?.(auditEntry(visit, outcome, milliseconds, error));
  }
}
