// Sends a caller's request upstream, and sees it through rounds of questions on any replica.
import { randomUUID } from 'node:crypto';
import { LocalError } from '../platform/errors.js';
import { isObject } from '../platform/json.js';
import type { SharedState } from '../platform/shared-state.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { Params, Result } from '../protocol/types.js';
import { RequestStates } from '../server/interaction/request-state.js';
import { invalidParams, requireAnswerable } from '../server/requests.js';
import type { Fleet } from './fleet.js';
import { Holds } from './holds.js';
import { ParkedCall } from './parked-call.js';
import type { Pool } from './pool.js';
import type { Relay } from './relay.js';
import { isGateway, stamped } from './rings.js';
import type { Tasks } from './tasks.js';
import type { Upstream } from './upstream.js';
import type { Visit } from './visit.js';
import { followingTask, jobFor, needsTasks, outcomeFor, runParked } from './visit-job.js';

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
  /** How many rounds the call has had. */
  count: number;
  /** Lets the next round, once, past the caller's limits. A call that never stops asking runs out of these. */
  pass?: { id: string; lifetime: number };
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

const changesIn = (params: Params, { request }: Visit): Params =>
  Object.fromEntries(Object.entries(params).filter(([key, value]) => value !== request.params[key]));

export class Calls {
  readonly #fleet: Fleet;
  readonly #relay: Relay;
  readonly #tasks: Tasks;
  readonly #states: RequestStates;
  readonly #held = new Holds<Held>();
  #answerable = 0;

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

  /** Calls whose callers have been asked something, or still may be. */
  get conversations(): number {
    return this.#held.size + this.#answerable;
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
    visit.mask = pool.mask;
    if (round?.parked && !held?.parked) {
      throw invalidParams(
        'This call is no longer waiting for an answer (setting: questionTimeout). It was not run again.',
      );
    }
    const answerable = Number(visit.profile !== 0);
    this.#answerable += answerable;
    server.retain();
    try {
      if (round?.hold) this.#held.release(round.hold);
      if (!server.memory.description) await server.currentTools();
      let sent = round ? { ...params, requestState: round.state } : params;
      if (isGateway(server)) sent = stamped(sent, this.#fleet.signature);
      const job = jobFor(visit, sent, this.#fleet.partyOf(visit.exchange.session ?? visit.exchange));
      let parked = held?.parked;
      let result: Result;
      if (parked) result = await parked.resume(visit);
      else if (pool.isLegacy && visit.profile !== 0 && WITH_ROUNDS.has(visit.request.method)) {
        parked = new ParkedCall(visit);
        result = await runParked(parked, pool, job);
      } else {
        try {
          result = await (pool.isLegacy ? outcomeFor(visit, job, pool.run(job)) : pool.run(job));
        } catch (error) {
          if (!visit.exchange.session || !needsTasks(error)) throw error;
          parked = new ParkedCall(visit);
          result = await runParked(parked, pool, followingTask(visit, sent, job.party));
        }
      }
      if (result.resultType === 'task') return await this.#tasks.adopt(result, visit, upstream, pool);
      if (result.resultType === 'input_required')
        return await this.#pause(result, visit, (round?.count ?? 0) + 1, {
          upstream,
          pool,
          asked: changesIn(params, visit),
          parked: parked?.waiting ? parked : undefined,
        });
      result.resultType ??= 'complete';
      // The SDKs make a tool's exception into such a result, with whatever key or URL it quotes.
      return result.isError ? pool.mask(result) : result;
    } finally {
      this.#answerable -= answerable;
      server.release();
    }
  }

  async #pause(result: Result, visit: Visit, count: number, held: Held): Promise<Result> {
    const { questionTimeout, transport } = this.#fleet.limits;
    const { upstream, pool, parked } = held;
    if (!Object.values(result.inputRequests ?? {}).every(isObject)) {
      const message = `${upstream.name} asked a question that is not an object.`;
      throw new LocalError('bad_response', message, { server: upstream.name });
    }
    // An older server that fails a call in order to ask for a visit to a link knows nothing of this caller.
    if (pool.isLegacy && !parked) {
      for (const question of Object.values(result.inputRequests ?? {}))
        requireAnswerable(visit.request.params, question);
    }
    const round: RoundState = {
      server: upstream.name,
      target: visit.target,
      parked: parked && true,
      count,
      pass: count <= transport.maxInputRounds ? { id: randomUUID(), lifetime: questionTimeout } : undefined,
      state: result.requestState,
    };
    if (parked || visit.exchange.session || (upstream.local && round.state != null)) round.home = this.#relay.id;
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
