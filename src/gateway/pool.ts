// The processes of one server, and whose turn it is on each.
import type { Mask } from '../client/secrets.js';
import type { ManagedServer } from '../hub/managed-server.js';
import type { Result } from '../protocol/types.js';
import { BusyError } from '../rpc/busy.js';
import type { Notify } from '../rpc/service.js';
import { Habits, type Job } from './job.js';
import { EVERY_QUESTION, type Profile } from './profile.js';
import type { GatewayLimits } from './settings.js';
import { Worker, type WorkerRules } from './worker.js';

/** A remote server serves many sessions by nature. */
const DEFAULT_SESSIONS = 32;
/** Some reasons to wait pass with time alone. */
const RECHECK_INTERVAL = 100;

export interface PoolHost {
  readonly soleClient: boolean;
  readonly manyCallers: boolean;
  readonly limits: GatewayLimits;
  maskOf(server: string): Mask;
  /** Another process of the server. `profile` is read each time it starts. */
  copy(of: ManagedServer, profile: () => Profile): ManagedServer;
  /** Takes a server's notifications that belong to no call. */
  unclaimedFrom(server: string): Notify;
  /** `listerFor` gives other answers now. */
  onListersChanged(): void;
}

interface Waiter {
  job: Job;
  since: number;
  settle(outcome: Promise<Result>): void;
}

export const maxProcessesOf = ({ settings, source }: ManagedServer): number =>
  settings.maxProcesses ?? ('url' in source ? DEFAULT_SESSIONS : 1);

/** A modern server needs only `main`. So do the callers of an older one that cannot answer questions. */
export class Pool {
  readonly main: Worker;
  /** Takes the server's credentials out of what it says, also once a reload has replaced them. */
  readonly mask: Mask;
  readonly #host: PoolHost;
  readonly #max: number;
  readonly #rules: WorkerRules;
  readonly #leased: Worker[] = [];
  /** For each profile, a process that was told of it. Its lists outlast it. */
  readonly #listers = new Map<Profile, ManagedServer>();
  readonly #queue = new Set<Waiter>();
  #recheck: NodeJS.Timeout | undefined;
  #admitting = false;

  constructor(server: ManagedServer, max: number, host: PoolHost) {
    this.#host = host;
    this.#max = max;
    this.mask = host.maskOf(server.name);
    const disposable = max > 1;
    this.#rules = {
      habits: new Habits(),
      disposable,
      get soleClient() {
        return host.soleClient;
      },
      get manyCallers() {
        return host.manyCallers;
      },
      onUnclaimed: host.unclaimedFrom(server.name),
      onChange: () => this.#admitWaiting(),
    };
    this.main = new Worker(server, disposable || host.soleClient ? 0 : EVERY_QUESTION, this.#rules);
  }

  get workers(): Worker[] {
    return [this.main, ...this.#leased];
  }

  get servers(): ManagedServer[] {
    return this.workers.map(({ server }) => server);
  }

  get waiting(): number {
    return this.#queue.size;
  }

  /** Unknown until the server has started once. */
  get isLegacy(): boolean {
    return this.main.server.memory.description?.era === 'legacy';
  }

  /** The process whose lists are right for a caller with this profile. */
  listerFor(profile: Profile): ManagedServer {
    const lister = this.#listers.get(profile);
    return lister?.memory.lists ? lister : this.main.server;
  }

  /** Starts a process for this profile's lists, if there has been none and there is room. */
  async learnLists(profile: Profile): Promise<void> {
    if (!this.isLegacy || (profile | this.main.profile) === this.main.profile) return;
    const lister = this.#listers.get(profile) ?? this.#addWorker(profile)?.server;
    if (lister && !lister.memory.lists) await lister.list();
  }

  run(job: Job): Promise<Result> {
    if (!this.isLegacy) return this.main.run(job, false);
    const since = performance.now();
    return this.#start(job, since, this.#firstWaitingHolder()) ?? this.#wait(job, since);
  }

  async close(drain: boolean): Promise<void> {
    await Promise.all(this.#leased.map(({ server }) => server.close(drain)));
  }

  #firstWaitingHolder(): Job | undefined {
    for (const { job } of this.#queue) if (job.profile !== 0) return job;
    return undefined;
  }

  #start(job: Job, since: number, ahead: Job | undefined): Promise<Result> | undefined {
    if (job.profile === 0) return this.main.admitsGuest(job, ahead) ? this.main.run(job, false) : undefined;
    const admits = (worker: Worker): boolean => worker.admitsHolder(job, since, ahead !== undefined);
    const own = this.workers.find((worker) => worker.holder === job.party && admits(worker));
    const worker = own ?? (ahead ? undefined : this.#freeWorker(job, admits));
    return worker?.run(job, true);
  }

  #freeWorker(job: Job, admits: (worker: Worker) => boolean): Worker | undefined {
    const fitting = [...this.#leased, this.main].filter((worker) => worker.profile === job.profile && admits(worker));
    const worker =
      fitting.find(({ last }) => last?.party === job.party) ??
      fitting.find(({ last }) => last?.subject === job.subject) ??
      fitting[0] ??
      this.#addWorker(job.profile);
    if (worker) return worker;
    if (!this.main.holder) this.main.widen(this.#host.soleClient ? job.profile : EVERY_QUESTION);
    return admits(this.main) ? this.main : undefined;
  }

  /** In a full pool, an idle worker of another profile makes way. */
  #addWorker(profile: Profile): Worker | undefined {
    let predecessor: ManagedServer | undefined;
    if (this.#leased.length + 1 >= this.#max) {
      const at = this.#leased.findIndex((worker) => worker.idle && worker.server.state !== 'starting');
      if (at === -1) return undefined;
      predecessor = this.#leased.splice(at, 1)[0]?.server;
    }
    const server = this.#host.copy(this.main.server, () => profile);
    if (predecessor) server.succeed(predecessor);
    const worker = new Worker(server, profile, this.#rules);
    this.#leased.push(worker);
    const lister = this.#listers.get(profile);
    if (!lister || !this.servers.includes(lister)) {
      this.#listers.set(profile, server);
      this.#host.onListersChanged();
    }
    return worker;
  }

  #wait(job: Job, since: number): Promise<Result> {
    const { server } = this.main;
    const { maxQueue } = this.#host.limits;
    if (this.#queue.size >= maxQueue) {
      return Promise.reject(new BusyError(503, `${maxQueue} calls wait for ${server.name} (setting: maxQueue).`));
    }
    return new Promise((resolve) => {
      const settle = (outcome: Promise<Result>): void => {
        this.#queue.delete(waiter);
        resolve(outcome);
        server.release();
      };
      const waiter = { job, since, settle };
      server.retain();
      this.#queue.add(waiter);
      this.#recheck ??= setInterval(() => this.#admitWaiting(), RECHECK_INTERVAL);
      job.cancellation?.onCancel((reason) => this.#queue.has(waiter) && settle(Promise.reject(reason)));
    });
  }

  #admitWaiting(): void {
    if (!this.#recheck || this.#admitting) return;
    this.#admitting = true;
    const { queueTimeout } = this.#host.limits;
    let ahead: Job | undefined;
    for (const { job, since, settle } of this.#queue) {
      const running = this.#start(job, since, ahead);
      if (running) settle(running);
      else if (performance.now() - since > queueTimeout) {
        const reason = `${this.main.server.name} had no turn for this call in ${queueTimeout / 1000} s`;
        settle(Promise.reject(new BusyError(503, `${reason} (settings: queueTimeout, maxProcesses).`)));
      } else if (job.profile !== 0) ahead ??= job;
    }
    this.#admitting = false;
    if (this.#queue.size > 0) return;
    clearInterval(this.#recheck);
    this.#recheck = undefined;
  }
}
