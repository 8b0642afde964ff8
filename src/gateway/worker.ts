// One process or session of a server, and the rules that keep its callers' questions and logs apart.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../client/client.js';
import type { ManagedServer } from '../hub/managed-server.js';
import { OFFER_ROOTS } from '../legacy/client/connection.js';
import { LINK_VISITED } from '../legacy/links.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { InputRequest, InputResponse, Params, Result } from '../protocol/types.js';
import type { Referee, RequestOptions } from '../rpc/connection.js';
import { type Habits, type Job, JobEnded } from './job.js';
import { Links } from './links.js';
import { type Profile, ROOTS } from './profile.js';
import { Strays } from './strays.js';

/** For a call that was given up to end, or to show that it asks. */
const STRAY_GRACE = 2000;
/** For the other calls in flight to end, which proves that a question is not theirs. */
const PATIENCE = { unproven: 2000, quiet: 30_000 };
const DEFAULT_TIMEOUT = 300_000;
const ROOTS_TIMEOUT = 2000;
/** A server takes in its new roots only after it has read the answer, and gives no sign when it is done. */
const ROOTS_SETTLING = 100;
/** In place of a party, for roots that are no caller's present ones. */
const NOBODY = {};
const SEVERAL = Symbol('subjects');

export interface WorkerRules {
  habits: Habits;
  /** The server is safe to copy, and so to replace. */
  disposable: boolean;
  /** All calls come from one client, so nothing can reach the wrong one. */
  readonly soleClient: boolean;
  readonly manyCallers: boolean;
  /** A notification came while no call was in flight. */
  onUnclaimed(method: string, params: Params): void;
  /** Something changed that may let a waiting job in. */
  onChange(): void;
}

let turn: Promise<void> | undefined;

/** Requests that came in on many sockets go on together, so that a process gets them in one write. */
function endOfTurn(): Promise<void> {
  turn ??= new Promise((resolve) =>
    setImmediate(() => {
      turn = undefined;
      resolve();
    }),
  );
  return turn;
}

const refusal = (why: string): McpError =>
  new McpError(ErrorCode.InternalError, `The gateway did not pass this question on: ${why}`);

/**
 * Jobs that can answer questions hold the worker, one party at a time. The rest are guests, who run beside the
 * holder. A message that names no call goes to a caller only when it can be nobody else's.
 */
export class Worker implements Referee {
  readonly server: ManagedServer;
  /** What the server is told that its client can answer. */
  profile: Profile;
  holder: object | undefined;
  /** The last holder, who may have left state here. */
  last: { party: object; subject: string } | undefined;
  readonly #rules: WorkerRules;
  readonly #jobs = new Set<Job>();
  readonly #strays: Strays;
  readonly #onJobEnd = new Set<() => void>();
  /** The holder's questions that wait for an answer, and the job that carries each. */
  readonly #asking = new Map<Promise<unknown>, Job>();
  #held = 0;
  #heldSince = 0;
  #client: Client | undefined;
  #links = new Links();
  /** Whom the process has worked for since it started. */
  #served: string | typeof SEVERAL | undefined;
  /** The process must be replaced before anyone holds it again. */
  #spoilt = false;
  /** Whose roots the process may have kept. */
  #rootsOf: object | undefined;
  #preparing: Promise<void> | undefined;
  #offeringRoots = false;

  constructor(server: ManagedServer, profile: Profile, rules: WorkerRules) {
    this.server = server;
    this.profile = profile;
    this.#rules = rules;
    this.#strays = new Strays(server.settings.timeout ?? DEFAULT_TIMEOUT);
  }

  get idle(): boolean {
    return this.#jobs.size === 0;
  }

  /** A running process learns of more capabilities only by starting again. */
  widen(profile: Profile): void {
    if ((this.profile | profile) === this.profile) return;
    this.profile |= profile;
    if (this.server.state === 'running' || this.server.state === 'starting') this.#spoilt = true;
  }

  /** A process that was given this party's roots is offered new ones before its next call. */
  forgetRoots(party: object): void {
    const justGiven = [...this.#jobs].some((job) => job.party === party && job.gaveRoots);
    if (justGiven || this.#rootsOf === party) this.#rootsOf = NOBODY;
  }

  /** Notes that this process is about to work for a subject. Empty stands for any of them. */
  serve(client: Client, subject: string): void {
    if (client !== this.#client) {
      this.#client = client;
      this.#rootsOf = this.#served = undefined;
      this.#links = new Links();
      this.#strays.clear();
    }
    this.#served = (this.#served ?? subject) === subject ? subject : SEVERAL;
  }

  /** Whether the process is replaced before this job runs. A server may hold state, so that is a last resort. */
  mustRestartFor({ party }: Job): boolean {
    const { disposable, habits } = this.#rules;
    const mayAsk = ({ kind }: { kind: string }): boolean => disposable || (habits.asks && !habits.isQuiet(kind));
    return this.#spoilt || this.#strays.besides(party).some(mayAsk);
  }

  /** `since` is when the job began to wait, and `queued` says that others are waiting before it. */
  admitsHolder(job: Job, since: number, queued: boolean): boolean {
    // A turn takes in all the calls that its party had waiting. Later ones queue, so that the turn comes to an end.
    if (this.holder) return this.holder === job.party && (!queued || since <= this.#heldSince);
    if (this.mustRestartFor(job)) return this.idle;
    const now = performance.now();
    if (this.#strays.besides(job.party).some(({ at }) => now - Math.min(at, since) < STRAY_GRACE)) return false;
    return this.#besides(job.party).every((guest) => this.#isQuiet(guest));
  }

  /** A tool that is not known to be quiet stays out while the holder may be about to ask. */
  admitsGuest(job: Job, waitingHolder: Job | undefined): boolean {
    if (!this.holder) return !waitingHolder || (this.#isQuiet(job) && !this.mustRestartFor(waitingHolder));
    return this.holder === job.party || this.#asking.size > 0 || this.#isQuiet(job);
  }

  /** With `hold`, the job's party gets the questions. */
  async run(job: Job, hold: boolean): Promise<Result> {
    const restart = hold && !this.holder && this.mustRestartFor(job);
    if (hold) {
      if (!this.holder) this.#heldSince = performance.now();
      this.holder = job.party;
      this.last = { party: job.party, subject: job.subject };
      this.#held++;
    }
    job.referee = this;
    this.#jobs.add(job);
    try {
      if (restart) await this.#prepare(() => this.#restart());
      else if (this.#jobs.size > 1) await endOfTurn();
      while (this.#preparing) await this.#preparing;
      const result = await this.server.use((client) => this.#send(client, job, hold));
      if (!result.isError) this.#rules.habits.finished(job);
      return result;
    } finally {
      this.#jobs.delete(job);
      if (job.gaveRoots) this.#rootsOf ??= job.party;
      if (hold && --this.#held === 0) this.holder = undefined;
      for (const check of this.#onJobEnd) check();
      this.#rules.onChange();
    }
  }

  onAbandoned(id: number, options: RequestOptions): void {
    if ('party' in options && !this.#rules.soleClient) this.#strays.add(id, options as Job);
  }

  onLateAnswer(id: number): void {
    this.#strays.delete(id);
  }

  onNotification(method: string, params: Params = {}): void {
    if (method === LINK_VISITED) {
      this.#links.visited(params);
      return;
    }
    // Logs mostly come during their call. Nothing of the kind is known of a vendor's notifications.
    if (method !== 'notifications/message' && !this.#rules.soleClient) return;
    let heard: Job | undefined;
    for (const job of this.#jobs) {
      if (heard && heard.party !== job.party) return;
      heard = job;
    }
    // Work that was begun for another token may log at any time, long after its call.
    if (this.#rules.manyCallers && !this.#rules.soleClient && this.#served !== heard?.subject) return;
    if (!heard) this.#rules.onUnclaimed(method, params);
    else if (this.#strays.besides(heard.party).length === 0) heard.onNotification(method, params);
  }

  readonly onInput = async (request: InputRequest, signal: AbortSignal): Promise<InputResponse> => {
    const { habits } = this.#rules;
    const [holder, suspects] = [this.holder, [...this.#jobs]];
    const invited = this.#offeringRoots && request.method === 'roots/list';
    const own = suspects.filter((job) => job.party === holder && job.profile !== 0);
    own.sort((a, b) => this.#unlikelihood(a) - this.#unlikelihood(b));
    if (invited && !own.some((job) => job.profile & ROOTS)) return { roots: [] };
    if (!invited) {
      for (const job of suspects) job.suspected = true;
      if (!holder && suspects.length === 1) (suspects[0] as Job).refused = request;
      const doubt = await this.#doubtAbout(holder);
      for (const job of suspects) if (this.#jobs.has(job)) habits.asked(job);
      if (doubt) throw refusal(doubt);
    }
    for (const job of own) {
      if (!this.#jobs.has(job)) continue;
      try {
        return await this.#ask(job, request, signal);
      } catch (error) {
        if (!(error instanceof JobEnded)) throw error;
      }
    }
    throw refusal('the call that it may belong to has ended.');
  };

  /** Why a question that has just come may not be the holder's. */
  async #doubtAbout(holder: object | undefined): Promise<string | undefined> {
    if (this.#strays.besides(holder).length === 0) {
      if (!holder) return 'no caller that can answer it has a call in flight.';
      const guests = this.#besides(holder);
      if (guests.length > 0) await this.#outwait(guests, holder);
      if (guests.some((job) => this.#jobs.has(job))) return "it may belong to another caller's call. Try again.";
      if (this.#strays.besides(holder).length === 0) return undefined;
    }
    this.#spoilt = this.#rules.habits.asks = true;
    this.#rules.onChange();
    return 'it may belong to a call that was cancelled. Try again.';
  }

  #outwait(guests: Job[], holder: object): Promise<void> {
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        this.#onJobEnd.delete(check);
        resolve();
      };
      const check = (): void => {
        if (this.holder !== holder || !guests.some((job) => this.#jobs.has(job))) done();
      };
      const timer = setTimeout(done, PATIENCE[guests.every((job) => this.#isQuiet(job)) ? 'quiet' : 'unproven']);
      this.#onJobEnd.add(check);
    });
  }

  async #ask(job: Job, request: InputRequest, signal: AbortSignal): Promise<InputResponse> {
    const answer = Promise.resolve(job.onInput(request, signal));
    this.#asking.set(answer, job);
    this.#rules.onChange();
    return answer.finally(() => this.#asking.delete(answer));
  }

  #isQuiet({ kind }: Job): boolean {
    return this.#rules.habits.isQuiet(kind);
  }

  /** Any call of a client can carry its question. Best is one that has none open, of a tool not known to be quiet. */
  #unlikelihood(job: Job): number {
    return 2 * Number(this.#isQuiet(job)) + Number([...this.#asking.values()].includes(job));
  }

  #besides(party: object): Job[] {
    return [...this.#jobs].filter((job) => job.party !== party);
  }

  #send(client: Client, job: Job, hold: boolean): Promise<Result> {
    // Jobs that waited together for the process to start come here together.
    if (this.#preparing) return this.#preparing.then(() => this.#send(client, job, hold));
    this.serve(client, job.subject);
    job.links = this.#links;
    const owner = hold ? job.party : NOBODY;
    // A remote caller's roots could widen what a server lets it reach, so it is not invited to ask for them.
    const offer =
      this.#rootsOf === undefined
        ? hold && this.#rules.soleClient && (job.profile & ROOTS) !== 0
        : this.#rootsOf !== owner && (hold || !this.holder);
    if (!offer) return job.send(client, job);
    this.#rootsOf = owner;
    return this.#prepare(() => this.#offerRoots(client)).then(() => job.send(client, job));
  }

  /** Holds back every job until `step` is done. */
  #prepare(step: () => Promise<void>): Promise<void> {
    this.#preparing = step().finally(() => {
      this.#preparing = undefined;
    });
    return this.#preparing;
  }

  async #restart(): Promise<void> {
    await this.server.stop();
    this.#spoilt = false;
    this.#strays.clear();
  }

  async #offerRoots(client: Client): Promise<void> {
    this.#offeringRoots = true;
    await client.send(OFFER_ROOTS, {}, { referee: this, timeout: ROOTS_TIMEOUT }).catch(() => {});
    this.#offeringRoots = false;
    if (this.#asking.size === 0) return;
    await Promise.allSettled(this.#asking.keys());
    await sleep(ROOTS_SETTLING);
  }
}
