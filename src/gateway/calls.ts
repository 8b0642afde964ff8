// Sends a caller's request upstream, and sees it through rounds of questions on any replica.
import { randomUUID } from 'node:crypto';
import type { Client } from '../client/client.js';
import { isObject } from '../platform/json.js';
import type { SharedState } from '../platform/shared-state.js';
import { META_CLIENT_CAPABILITIES, TASKS_EXTENSION } from '../protocol/constants.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { InputRequest, Params, Result } from '../protocol/types.js';
import { RequestStates } from '../server/interaction/request-state.js';
import { capabilitiesOf, invalidParams, requireAnswerable } from '../server/requests.js';
import type { Fleet } from './fleet.js';
import { Holds } from './holds.js';
import type { Job } from './job.js';
import { ParkedCall } from './parked-call.js';
import type { Pool } from './pool.js';
import type { Relay } from './relay.js';
import type { Tasks } from './tasks.js';
import type { Upstream } from './upstream.js';
import type { Visit } from './visit.js';

/** Past this, a modern server's next round still works, but a reload or a drain does not wait for it. */
const MAX_HELD_ROUNDS = 10_000;
const WITH_ROUNDS = new Set(['tools/call', 'prompts/get', 'resources/read']);

/** What a caller carries, sealed, from one round to the next. */
export interface RoundState {
  /** The replica that has the process, unless any will do. */
  home?: string;
  hold?: string;
  /** For the audit log of the replica that takes the next round. */
  server: string;
  target?: string;
  parked?: boolean;
  /** The upstream's own `requestState`. */
  state?: unknown;
}

/** A request as its server knows it. */
export interface Destination {
  upstream: Upstream;
  params: Params;
  round?: RoundState;
}

/** A call between two rounds. */
interface Held {
  upstream: Upstream;
  pool: Pool;
  /** The parameters that the gateway changed. */
  asked: Params;
  parked?: ParkedCall;
}

function needsTasks(error: unknown): boolean {
  if (!(error instanceof McpError) || error.code !== ErrorCode.MissingClientCapability) return false;
  const needed = isObject(error.data) && error.data.requiredCapabilities;
  return isObject(needed) && isObject(needed.extensions) && TASKS_EXTENSION in needed.extensions;
}

const changesIn = (params: Params, { request }: Visit): Params =>
  Object.fromEntries(Object.entries(params).filter(([key, value]) => value !== request.params[key]));

function jobFor(visit: Visit, params: Params): Job {
  const { exchange, subject, request } = visit;
  const job: Job = {
    party: exchange.session ?? exchange,
    subject,
    profile: 0,
    kind: request.method === 'tools/call' ? `tool ${params.name}` : request.method,
    cancellation: exchange,
    send: (client) => client.send(request.method, params, job),
    onprogress: (progress) => visit.progress(progress),
    onNotification: (method, news) => visit.notify(method, news),
    onInput: (question) => {
      job.refused = question;
      throw new McpError(ErrorCode.MethodNotFound, `The caller cannot answer ${question.method}.`);
    },
    referee: undefined,
  };
  return job;
}

/** If a call failed after a question that its caller cannot answer, says which capability it lacks. */
async function explainRefusal(call: Promise<Result>, job: Job, { request }: Visit): Promise<Result> {
  const explain = (): void => {
    if (job.refused) requireAnswerable(request.params, { params: {}, ...job.refused } as InputRequest);
  };
  try {
    const result = await call;
    if (result.isError) explain();
    return result;
  } catch (error) {
    if (error instanceof McpError) explain();
    throw error;
  }
}

export class Calls {
  readonly #fleet: Fleet;
  readonly #relay: Relay;
  readonly #tasks: Tasks;
  readonly #states: RequestStates;
  readonly #held = new Holds<Held>();

  constructor(fleet: Fleet, relay: Relay, tasks: Tasks, shared: SharedState) {
    this.#fleet = fleet;
    this.#relay = relay;
    this.#tasks = tasks;
    this.#states = new RequestStates({
      shared,
      namespace: 'gateway-v1',
      get questionTimeout() {
        return fleet.limits.questionTimeout;
      },
    });
  }

  /** Calls whose callers have been asked something, and may come back to this replica. */
  get pending(): number {
    return this.#held.size;
  }

  /** Throws unless this caller got the request's state for this very request. */
  openRound({ request, exchange }: Visit): Promise<RoundState> {
    return this.#states.open(request.params.requestState, request, exchange.identity);
  }

  /** Where a round that is held here went before. A reload may since have renamed or removed its server. */
  heldDestination({ request }: Visit, round: RoundState): Destination | undefined {
    const held = round.hold === undefined ? undefined : this.#held.renew(round.hold);
    return held && { upstream: held.upstream, params: { ...request.params, ...held.asked }, round };
  }

  async send(visit: Visit, { upstream, params, round }: Destination): Promise<Result> {
    const held = round?.hold === undefined ? undefined : this.#held.renew(round.hold);
    const pool = held?.pool ?? upstream.poolFor(visit.subject);
    const { server } = pool.main;
    let parked = held?.parked;
    if (round?.parked && !parked) {
      throw invalidParams(
        'This call is no longer waiting for an answer (setting: questionTimeout). It was not run again.',
      );
    }
    server.retain();
    try {
      if (round?.hold) this.#held.release(round.hold);
      if (!server.memory.description) await server.currentTools();
      const sent = round ? { ...params, requestState: round.state } : params;
      let result: Result;
      if (parked) result = await parked.resume(visit);
      else if (pool.isLegacy && visit.profile !== 0 && WITH_ROUNDS.has(visit.request.method)) {
        parked = new ParkedCall(visit);
        result = await this.#park(parked, pool, jobFor(visit, sent));
      } else {
        const job = jobFor(visit, sent);
        try {
          result = await (pool.isLegacy ? explainRefusal(pool.run(job), job, visit) : pool.run(job));
        } catch (error) {
          if (!visit.exchange.session || !needsTasks(error)) throw error;
          parked = new ParkedCall(visit);
          result = await this.#park(parked, pool, followingTask(visit, sent));
        }
      }
      if (result.resultType === 'task') return await this.#tasks.adopt(result, visit, upstream, pool);
      if (result.resultType === 'input_required')
        return await this.#pause(result, visit, {
          upstream,
          pool,
          asked: changesIn(params, visit),
          parked: parked?.waiting ? parked : undefined,
        });
      result.resultType ??= 'complete';
      return result;
    } finally {
      server.release();
    }
  }

  #park(parked: ParkedCall, pool: Pool, job: Job): Promise<Result> {
    const { visit } = parked;
    job.profile = visit.profile;
    job.cancellation = parked.cancellation;
    job.onprogress = (progress) => parked.visit.progress(progress);
    job.onNotification = (method, params) => parked.visit.notify(method, params);
    job.onInput = (question, signal) => {
      if (question.method === 'roots/list') job.gaveRoots = true;
      return parked.ask(question, signal).catch((error) => {
        if (error instanceof McpError && error.code === ErrorCode.MissingClientCapability) job.refused = question;
        throw error;
      });
    };
    return parked.begin(explainRefusal(pool.run(job), job, visit));
  }

  async #pause(result: Result, visit: Visit, held: Held): Promise<Result> {
    const { questionTimeout } = this.#fleet.limits;
    const { upstream, pool, parked } = held;
    const round: RoundState = {
      server: upstream.name,
      target: visit.target,
      parked: parked && true,
      state: result.requestState,
    };
    if (parked || (upstream.local && round.state != null)) round.home = this.#relay.id;
    if (parked || (round.home && this.#held.size < MAX_HELD_ROUNDS)) {
      const hold = randomUUID();
      const reason = `The caller did not answer in ${questionTimeout / 1000} s (setting: questionTimeout).`;
      const expire = (): void => parked?.giveUp(new McpError(ErrorCode.InternalError, reason));
      round.hold = hold;
      this.#held.add(hold, held, pool.main.server, questionTimeout, expire);
      visit.exchange.onCancel(() => this.#held.release(hold));
    }
    try {
      return { ...result, requestState: await this.#states.seal(round, visit.request, visit.exchange.identity) };
    } catch (error) {
      if (round.hold) this.#held.release(round.hold);
      parked?.giveUp(error);
      throw error;
    }
  }
}

/** A handshake-era caller cannot take a task, so the gateway takes it, and hands on the questions and the result. */
function followingTask(visit: Visit, params: Params): Job {
  const declared = capabilitiesOf(params);
  const capabilities = { ...declared, extensions: { ...declared.extensions, [TASKS_EXTENSION]: {} } };
  const sent = { ...params, _meta: { ...params._meta, [META_CLIENT_CAPABILITIES]: capabilities } };
  const job = jobFor(visit, sent);
  job.send = (client: Client) => client.request(visit.request.method, sent, job);
  return job;
}
