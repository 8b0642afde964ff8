// Every upstream with all its processes, and each caller's view of their lists.

import type { ConnectOptions } from '../client/options.js';
import { type Mask, maskFor } from '../client/secrets.js';
import type { Hub } from '../hub/hub.js';
import { TOPICS, type Topic } from '../hub/lists.js';
import { ManagedServer } from '../hub/managed-server.js';
import type { HubEvent, ServerSource } from '../hub/types.js';
import { atMost } from '../platform/timers.js';
import { VERSION } from '../platform/version.js';
import { TASKS_EXTENSION } from '../protocol/constants.js';
import type { ClientCapabilities } from '../protocol/types.js';
import type { ClientSession, Notify } from '../rpc/service.js';
import { capabilitiesOf } from '../server/requests.js';
import type { PoolHost } from './pool.js';
import { capabilitiesFor, type Profile } from './profile.js';
import type { GatewayLimits } from './settings.js';
import { Upstream } from './upstream.js';
import { View } from './view.js';
import type { Visit } from './visit.js';

const MAX_VIEWS = 1000;
/** A busy server does not hold up a list for longer; what it said last is used. */
const LIST_PATIENCE = { known: 2000, unknown: 8000 };

export interface FleetOptions {
  soleClient: boolean;
  limits: GatewayLimits;
  signature: string;
  secrets: Record<string, string[]>;
  manyCallers: boolean;
  /** From the processes that the hub does not know of. */
  onEvent?(event: HubEvent): void;
  /** Some process has other lists than before. */
  onListChanged(topic: Topic): void;
  /** A process has started, stopped or been replaced. */
  onStatus(): void;
}

export class Fleet implements PoolHost {
  soleClient: boolean;
  limits: GatewayLimits;
  /** The same for every gateway with these servers. */
  signature: string;
  secrets: Record<string, string[]>;
  /** Whether there is, or has been, more than one token or subject. */
  manyCallers: boolean;
  /** The only client, if it is of the handshake era. */
  soleSession: ClientSession | undefined;
  readonly #hub: Hub;
  readonly #options: FleetOptions;
  readonly #views = new Map<string | number, View>();
  readonly #leaving = new Set<Upstream>();
  readonly #announced = new WeakMap<ManagedServer, unknown[]>();
  #upstreams = new Map<string, Upstream>();
  #perToken = false;
  /** What the only client declared beside its questions. */
  #declared: ClientCapabilities = {};
  #soleProfile: Profile = 0;
  #started: Promise<void> | undefined;
  /** From a reload before the start, which must not start anything. */
  #early: Record<string, ServerSource> | undefined;

  constructor(hub: Hub, options: FleetOptions) {
    this.soleClient = options.soleClient;
    this.limits = options.limits;
    this.signature = options.signature;
    this.secrets = options.secrets;
    this.manyCallers = options.manyCallers;
    this.#hub = hub;
    this.#options = options;
    hub.adjustOptions = (name) => this.#introduction(name, this.#upstreams.get(name)?.shared.main.profile ?? 0);
    hub.on((event) => {
      if (event.type === 'lists') this.#adopt();
      this.#onEvent(event, this.#upstreams.get(event.server)?.server);
    });
    this.#adopt();
  }

  get upstreams(): Upstream[] {
    return [...this.#upstreams.values()];
  }

  get(name: string): Upstream | undefined {
    return this.#upstreams.get(name);
  }

  /** The server, if there is just one. It passes through under its own names. */
  get only(): Upstream | undefined {
    return this.#upstreams.size === 1 ? this.#upstreams.values().next().value : undefined;
  }

  /** Starts the servers. The only client's first request says what they are to be told about it. */
  start(first?: Visit): Promise<void> {
    if (!this.#started && first && this.soleClient) {
      // Another gateway is one client that speaks for many.
      this.soleClient = first.callingGateway === undefined;
      this.#declared = capabilitiesOf(first.request.params);
      this.#soleProfile = first.profile;
      for (const { shared } of this.upstreams) shared.main.widen(first.profile);
    }
    this.#started ??= this.#early ? this.#hub.update(this.#early) : this.#hub.ready();
    return this.#started;
  }

  async update(servers: Record<string, ServerSource>): Promise<void> {
    if (this.#started) await this.#hub.update(servers);
    else this.#early = servers;
  }

  maskOf(server: string, more: string[] = []): Mask {
    return maskFor([...(this.secrets[server] ?? []), ...more]);
  }

  /** Whose calls come from one client for certain. */
  partyOf(sessionOrExchange: object): object {
    return this.soleClient ? this : sessionOrExchange;
  }

  forgetRoots(session: ClientSession): void {
    const workers = this.upstreams.flatMap(({ pools }) => pools).flatMap((pool) => pool.workers);
    for (const worker of workers) worker.forgetRoots(this.partyOf(session));
  }

  /** Among several clients, it could be the late word of anyone's call. */
  unclaimedFrom(server: string): Notify {
    const mask = this.maskOf(server);
    return (method, params) =>
      this.soleSession?.notify(method, method === 'notifications/message' ? mask(params) : params);
  }

  viewFor({ subject, profile }: Pick<Visit, 'subject' | 'profile'>): View {
    const key = this.#perToken ? `${profile} ${subject}` : profile;
    let view = this.#views.get(key);
    if (view) return view;
    const listers = this.upstreams.map((each) => (each.existingPool(subject) ?? each.shared).listerFor(profile));
    view = [...this.#views.values()].find((known) => known.shows(listers)) ?? new View(listers);
    if (this.#views.size >= MAX_VIEWS) this.#views.clear();
    this.#views.set(key, view);
    return view;
  }

  /** The caller's view, with one of its lists brought up to date. */
  async currentView(visit: Visit, topic: Topic): Promise<View> {
    const { subject, profile, policy } = visit;
    const freshen = async (upstream: Upstream): Promise<void> => {
      const { tools } = this.viewFor(visit);
      const usable =
        policy.allowsServer(upstream.name) ||
        tools.some((tool) => tool.server === upstream.name && policy.allowsTool(tool));
      const pool = usable ? upstream.poolFor(subject) : upstream.shared;
      const { server } = pool.main;
      if (!server.memory.lists) await atMost(server.memory.failure ? 0 : LIST_PATIENCE.unknown, server.list());
      if (usable) await atMost(LIST_PATIENCE.unknown, pool.learnLists(profile));
      await atMost(LIST_PATIENCE.known, pool.listerFor(profile).freshen(topic));
    };
    await Promise.allSettled(this.upstreams.map(freshen));
    return this.viewFor(visit);
  }

  copy({ name, source }: ManagedServer, profile: () => Profile): ManagedServer {
    const server: ManagedServer = new ManagedServer(name, source, {
      cache: false,
      connectOptions: () => ({ ...this.#hub.connectOptions(name), ...this.#introduction(name, profile()) }),
      emit: (event) => {
        this.#options.onEvent?.(event);
        this.#onEvent(event, server);
      },
    });
    const known = this.#upstreams.get(name)?.server.memory.description;
    if (known) server.memory.learnDescription(known);
    return server;
  }

  onListersChanged(): void {
    this.#views.clear();
  }

  async close(): Promise<void> {
    const upstreams = [...this.upstreams, ...this.#leaving];
    await Promise.all([this.#hub.close(), ...upstreams.map((upstream) => upstream.close(false))]);
  }

  #introduction(server: string, profile: Profile): ConnectOptions {
    const { experimental, extensions } = this.#declared;
    const capabilities = {
      experimental,
      ...capabilitiesFor(profile),
      extensions: { ...extensions, [TASKS_EXTENSION]: {} },
    };
    const clientInfo = { name: 'tooldock', version: VERSION, gateway: this.signature };
    return { capabilities, clientInfo, onNotification: this.unclaimedFrom(server) };
  }

  #onEvent(event: HubEvent, server: ManagedServer | undefined): void {
    if (event.type === 'status') this.#options.onStatus();
    if (event.type !== 'lists' || !server) return;
    const { tools, prompts, resources, resourceTemplates } = server.memory.lists ?? {};
    const lists = [tools, prompts, resources, resourceTemplates].map((list) => (list?.length ? list : undefined));
    const before = this.#announced.get(server);
    this.#announced.set(server, lists);
    if (!before) this.#views.clear();
    for (const view of this.#views.values()) view.noteChange();
    // A copy's first lists are no news: whoever needs them is waiting for them.
    const isCopy = server !== this.#upstreams.get(server.name)?.server;
    for (const [at, topic] of (['tools', 'prompts', 'resources', 'resources'] as const).entries()) {
      if (lists[at] !== before?.[at] && (!isCopy || before?.[at])) this.#options.onListChanged(topic);
    }
  }

  /** Follows the hub to its present set of servers. */
  #adopt(): void {
    const [before, servers] = [this.upstreams, this.#hub.managed];
    if (before.length === servers.length && before.every(({ server }, at) => server === servers[at])) return;
    const upstreamOf = (server: ManagedServer): Upstream => {
      const known = before.find((each) => each.server === server);
      const upstream = known ?? new Upstream(server, this);
      if (!known) upstream.shared.main.widen(this.#soleProfile);
      return upstream;
    };
    this.#upstreams = new Map(servers.map((server) => [server.name, upstreamOf(server)]));
    this.#perToken = servers.some(({ settings }) => settings.processPerToken);
    this.#views.clear();
    for (const upstream of before.filter(({ server }) => !servers.includes(server))) {
      this.#leaving.add(upstream);
      void upstream.close(true).then(() => this.#leaving.delete(upstream));
    }
    if (before.length === 0) return;
    this.#options.onStatus();
    for (const topic of TOPICS) this.#options.onListChanged(topic);
  }
}
