// Carries a request to the one replica that can serve it: the one whose process holds its parked call or task.
import { randomUUID } from 'node:crypto';
import { Channel } from '../platform/channel.js';
import { parseJson, stringifyJson } from '../platform/json.js';
import { isReplicated, type SharedState } from '../platform/shared-state.js';
import { ErrorCode, McpError, toErrorObject } from '../protocol/errors.js';
import type { ErrorObject, Params, Result } from '../protocol/types.js';
import { Exchange, type Identity, type McpRequest } from '../rpc/service.js';
import type { Visit } from './visit.js';

/** Both ends say this often that they are still there. */
const HEARTBEAT = 1000;
const MISSED_BEATS = 15;

type Content =
  | { request: McpRequest; identity?: Identity }
  | { notice: [method: string, params?: Params] }
  | { result: Result }
  | { error: ErrorObject }
  | { signal: 'alive' | 'cancel' };
type Letter = Content & { call: string; from: string };

/** One end of a relayed request. */
interface End {
  peer: string;
  missed: number;
  receive(letter: Letter): void;
  onPeerLost(): void;
}

const inboxOf = (replica: string): string => `gateway-v1:replica:${replica}`;

export class Relay {
  readonly id = randomUUID();
  readonly #shared: SharedState;
  readonly #serve: (request: McpRequest, exchange: Exchange) => Promise<Result>;
  readonly #ends = new Map<string, End>();
  readonly #inbox: Channel | undefined;
  readonly #heart: NodeJS.Timeout | undefined;

  /** `serve` rejects only with what a caller may read. */
  constructor(shared: SharedState, serve: (request: McpRequest, exchange: Exchange) => Promise<Result>) {
    this.#shared = shared;
    this.#serve = serve;
    if (!isReplicated(shared)) return;
    this.#inbox = new Channel(shared, inboxOf(this.id), (text) => this.#receive(parseJson(text, Infinity) as Letter));
    this.#heart = setInterval(() => this.#beat(), HEARTBEAT).unref();
  }

  get inFlight(): number {
    return this.#ends.size;
  }

  /** Gives nothing if that replica is gone, in which case the request was not delivered. */
  async forward(peer: string, { request, exchange }: Visit): Promise<Result | undefined> {
    const call = randomUUID();
    try {
      return await new Promise<Result | undefined>((resolve, reject) => {
        const receive = (letter: Letter): void => {
          if ('notice' in letter) exchange.notify(...letter.notice);
          else if ('result' in letter) resolve(letter.result);
          else if ('error' in letter) reject(new McpError(letter.error.code, letter.error.message, letter.error.data));
        };
        const lost = 'The replica that ran this call stopped, so its outcome is unknown.';
        const onPeerLost = (): void => reject(new McpError(ErrorCode.InternalError, lost, { outcomeUnknown: true }));
        this.#ends.set(call, { peer, missed: 0, receive, onPeerLost });
        this.#post(peer, call, { request, identity: exchange.identity }).then(
          (heard) => heard || resolve(undefined),
          reject,
        );
        exchange.onCancel((reason) => {
          this.#post(peer, call, { signal: 'cancel' }).catch(() => {});
          reject(reason);
        });
      });
    } finally {
      this.#ends.delete(call);
    }
  }

  close(): void {
    clearInterval(this.#heart);
    this.#inbox?.close();
  }

  #post(peer: string, call: string, content: Content): Promise<boolean> {
    return this.#shared.publish(inboxOf(peer), stringifyJson({ ...content, call, from: this.id }));
  }

  #receive(letter: Letter): void {
    const end = this.#ends.get(letter.call);
    if ('request' in letter) void this.#host(letter);
    else if (end) {
      end.missed = 0;
      end.receive(letter);
    }
  }

  async #host({
    call,
    from: peer,
    request,
    identity,
  }: Letter & { request: McpRequest; identity?: Identity }): Promise<void> {
    const tell = (content: Content): Promise<unknown> => this.#post(peer, call, content).catch(() => {});
    const exchange = new Exchange((...notice) => this.#ends.has(call) && tell({ notice }), identity);
    const receive = (letter: Letter): void => {
      if ('signal' in letter && letter.signal === 'cancel') exchange.cancel();
    };
    this.#ends.set(call, { peer, missed: 0, receive, onPeerLost: () => exchange.cancel() });
    const outcome = await this.#serve(request, exchange).then(
      (result) => ({ result }),
      (error) => ({ error: toErrorObject(error) }),
    );
    await tell(outcome);
    this.#ends.delete(call);
  }

  #beat(): void {
    for (const [call, end] of this.#ends) {
      if (++end.missed > MISSED_BEATS) end.onPeerLost();
      // A replica that has just left may have an answer on its way, so it is given up one beat later.
      const onPosted = (heard: boolean): void => {
        if (!heard) end.missed = MISSED_BEATS;
      };
      this.#post(end.peer, call, { signal: 'alive' }).then(onPosted, () => {});
    }
  }
}
