// Finds out which of the three HTTP transports a URL speaks, newest first.
import { LocalError, messageOf } from '../../platform/errors.js';
import { isObject } from '../../platform/json.js';
import type { UrlTarget } from '../../platform/targets.js';
import { PROTOCOL_VERSION } from '../../protocol/constants.js';
import { McpError } from '../../protocol/errors.js';
import type { Caller } from '../../rpc/caller.js';
import type { Connection } from '../../rpc/connection.js';
import { Endpoint } from '../../rpc/http-endpoint.js';
import { HttpRefusal } from '../../rpc/http-refusal.js';
import { discover, modernConnection, WHILE_STARTING } from '../modern.js';
import { usesOAuth } from '../oauth/index.js';
import { OAuthTokens } from '../oauth/tokens.js';
import type { Setup } from '../setup.js';
import { ModernWire } from './modern-wire.js';
import { StartLimit } from './start-limit.js';
import { readTarget } from './target.js';

/** How long the probe may go unanswered before the handshake is tried. Time spent signing in does not count. */
const PROBE_PATIENCE = 5000;
/** The answers to a POST that leave room for HTTP+SSE. */
const NO_POST_HERE: unknown[] = [400, 404, 405];

function offersOurVersion(refusal: HttpRefusal | undefined): boolean {
  const data = refusal?.answer?.error?.data;
  return isObject(data) && Array.isArray(data.supported) && data.supported.includes(PROTOCOL_VERSION);
}

/** Whether the server was reached and let us in, so that another way of opening might work. */
function invitesAnotherTry(error: unknown): boolean {
  if (error instanceof HttpRefusal) return error.code !== 'unauthorized' && error.status !== 429;
  return error instanceof McpError || (error instanceof LocalError && error.outcomeUnknown && error.code !== 'limit');
}

class Detection {
  readonly #endpoint: Endpoint;
  readonly #setup: Setup;
  /** How each attempt ended. */
  readonly #failures: string[] = [];
  #lastError: unknown;

  constructor(endpoint: Endpoint, setup: Setup) {
    this.#endpoint = endpoint;
    this.#setup = setup;
  }

  async run(transport: UrlTarget['transport']): Promise<Connection> {
    if (transport === 'sse') return (await this.#sse()) ?? Promise.reject(this.#lastError);
    const { options, limits } = this.#setup;
    let connection: Connection | undefined;
    if (options.era !== 'legacy') {
      connection = await this.#modern(options.era ? Infinity : Math.min(PROBE_PATIENCE, limits.startTimeout / 3));
      if (!connection && offersOurVersion(this.#lastRefusal())) connection = await this.#modern(Infinity);
    }
    if (connection || options.era === 'modern') return connection ?? this.#giveUp();

    const probeUnanswered = this.#lastError instanceof LocalError && this.#lastError.outcomeUnknown;
    connection = await this.#streamable();
    const status = this.#lastRefusal()?.status;
    // A current server may just have been slow to wake.
    if (probeUnanswered && this.#lastError instanceof McpError) connection ??= await this.#modern(Infinity);
    if (!transport && NO_POST_HERE.includes(status)) connection ??= await this.#sse();
    return connection ?? this.#giveUp();
  }

  #modern(timeout: number): Promise<Connection | undefined> {
    const { caller, tools } = new ModernWire(this.#endpoint, this.#setup);
    return this.#attempt('server/discover', caller, async () => {
      const discovery = await discover(caller, { ...WHILE_STARTING, timeout });
      return discovery && tools.watch(modernConnection(caller, discovery));
    });
  }

  async #streamable(): Promise<Connection | undefined> {
    const { StreamableWire } = await import('../../legacy/client-http/streamable.js');
    const wire = new StreamableWire(this.#endpoint, this.#setup);
    return this.#attempt('handshake', wire.caller, () => wire.open());
  }

  async #sse(): Promise<Connection | undefined> {
    const { SseWire } = await import('../../legacy/client-http/sse.js');
    const wire = new SseWire(this.#endpoint, this.#setup);
    return this.#attempt('HTTP+SSE', wire.caller, () => wire.open());
  }

  async #attempt(
    label: string,
    caller: Caller,
    open: () => Promise<Connection | undefined>,
  ): Promise<Connection | undefined> {
    const { startSignal } = this.#setup;
    const stop = (): void => void caller.close();
    this.#endpoint.lastRefusal = this.#lastError = undefined;
    startSignal.throwIfAborted();
    startSignal.addEventListener('abort', stop);
    try {
      const connection = await open();
      startSignal.throwIfAborted();
      if (connection) return connection;
    } catch (error) {
      this.#lastError = error;
    } finally {
      startSignal.removeEventListener('abort', stop);
    }
    await caller.close();
    startSignal.throwIfAborted();
    if (this.#lastError && !invitesAnotherTry(this.#lastError)) throw this.#lastError;
    this.#failures.push(`${label}: ${this.#describeFailure()}`);
    return undefined;
  }

  /** A refusal that holds a JSON-RPC error reaches us as that error, so only the endpoint knows its status. */
  #lastRefusal(): HttpRefusal | undefined {
    return this.#lastError instanceof HttpRefusal ? this.#lastError : this.#endpoint.lastRefusal;
  }

  #describeFailure(): string {
    const error = this.#lastRefusal() ?? this.#lastError;
    if (error instanceof HttpRefusal) return error.summary;
    if (error instanceof LocalError && error.code === 'timeout') return 'no answer';
    return error ? messageOf(error) : `it does not offer protocol ${PROTOCOL_VERSION}`;
  }

  #giveUp(): never {
    const { name: server } = this.#setup;
    const status = this.#lastRefusal()?.status ?? 0;
    const down = status >= 500 || (this.#lastError instanceof LocalError && this.#lastError.code === 'network');
    const advice = down ? 'It may be down: try again later.' : 'Check its URL.';
    const message = [`Could not open an MCP connection to ${server}. ${advice}`, ...this.#failures].join('\n  ');
    throw new LocalError('start_failed', message, { server, cause: this.#lastError });
  }
}

export async function openHttp(target: UrlTarget, setup: Setup): Promise<Connection> {
  const { url, headers } = readTarget(setup.name, target);
  const limit = new StartLimit(setup);
  const tokens = usesOAuth(target) ? new OAuthTokens(target, setup, () => limit.pause()) : undefined;
  const endpoint = new Endpoint(url, headers, tokens);
  const detection = new Detection(endpoint, { ...setup, startSignal: limit.signal });
  const connection = await detection.run(target.transport).finally(() => limit.end());
  endpoint.established = true;
  return connection;
}
