import { timerDelay } from '../platform/timers.js';

/** What a server puts up with from its callers. Times are in milliseconds. */
export interface ServeLimits {
  /** For one incoming message. Default 16 MiB. */
  maxMessageBytes: number;
  /** Nesting of one incoming message. Default 128. */
  maxDepth: number;
  /** Messages in one 2025-03-26 batch. Default 100. */
  maxBatchLength: number;
  /** Requests running at once. Default 10,000. */
  maxInFlight: number;
  /** The bodies of HTTP requests that are being uploaded or run, together. Default 256 MiB. */
  maxInFlightBytes: number;
  /** Open `subscriptions/listen` requests. Default 10,000. */
  maxSubscriptions: number;
  /** Resources that one handshake-era client may subscribe to. Default 1,000. */
  maxSubscribedResources: number;
  /** Output that one reader may leave unread. Default 16 MiB. */
  maxBufferedBytes: number;
  /** For a handshake-era client to answer a question. Default 10 min. */
  inputTimeout: number;
  /** Rounds of questions in one call of a handshake-era client. Default 32. */
  maxInputRounds: number;
  /** For running requests to finish at shutdown. Default 30 s. */
  drainTimeout: number;
  /** Handshake-era HTTP sessions in this process. Default 10,000. */
  maxSessions: number;
  /** For a session to show a sign of life. Default 30 min. */
  sessionIdleTimeout: number;
  /** Events kept for resuming broken streams, over all sessions. Default 32 MiB. */
  maxReplayBytes: number;
  /** Silence on an HTTP stream before a keep-alive comment. Default 15 s. */
  keepAliveInterval: number;
}

const MIB = 1024 * 1024;

const DEFAULTS: ServeLimits = {
  maxMessageBytes: 16 * MIB,
  maxDepth: 128,
  maxBatchLength: 100,
  maxInFlight: 10_000,
  maxInFlightBytes: 256 * MIB,
  maxSubscriptions: 10_000,
  maxSubscribedResources: 1000,
  maxBufferedBytes: 16 * MIB,
  inputTimeout: 600_000,
  maxInputRounds: 32,
  drainTimeout: 30_000,
  maxSessions: 10_000,
  sessionIdleTimeout: 1_800_000,
  maxReplayBytes: 32 * MIB,
  keepAliveInterval: 15_000,
};

export function resolveLimits(options: Partial<ServeLimits>): ServeLimits {
  const limits = { ...DEFAULTS };
  for (const name of Object.keys(DEFAULTS) as (keyof ServeLimits)[]) {
    const value = options[name] ?? DEFAULTS[name];
    if (typeof value !== 'number' || !(value >= 0)) throw new RangeError(`${name} must be a number, 0 or more`);
    limits[name] = timerDelay(value);
  }
  return limits;
}
