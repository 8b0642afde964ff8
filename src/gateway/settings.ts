// The config's `gateway` section.
import { Fields } from '../config/fields.js';
import { UsageError } from '../platform/errors.js';
import { isObject } from '../platform/json.js';
import { didYouMean } from '../platform/suggest.js';
import { resolveLimits, type ServeLimits } from '../rpc/serve-limits.js';
import type { JwtOptions } from '../server/transport/options.js';

export interface RateLimit {
  requests: number;
  /** In milliseconds. */
  window: number;
}

/** What a caller may do. Whatever is left out is not limited. */
export interface Grant {
  tools?: string[];
  servers?: string[];
  rateLimit?: RateLimit;
  maxConcurrent?: number;
  metrics?: boolean;
}

/** Times are in milliseconds. */
export interface GatewayLimits {
  /** For a caller to answer a question. */
  questionTimeout: number;
  /** For a call to get its turn on a handshake-era server. */
  queueTimeout: number;
  /** Calls that wait for a turn on one server. */
  maxQueue: number;
  /** Tasks on local servers, in this replica. */
  maxTasks: number;
  /** How long a task is remembered after its last poll. */
  taskTtl: number;
  /** Subscriptions in this replica, together with the URIs and tasks that they watch. */
  maxWatched: number;
  transport: ServeLimits;
}

export interface GatewaySettings extends GatewayLimits {
  tokens: Record<string, Grant & { token: string }>;
  jwt?: Grant & JwtOptions;
  allowedHosts: string[];
  allowedOrigins: string[];
  redis?: string;
  /** Keeps apart the gateways that use one Redis. */
  redisPrefix?: string;
  audit?: string;
}

const LIMITS: Omit<GatewayLimits, 'transport'> = {
  questionTimeout: 600_000,
  queueTimeout: 60_000,
  maxQueue: 256,
  maxTasks: 1000,
  taskTtl: 3_600_000,
  maxWatched: 100_000,
};
const WINDOWS: Record<string, number> = {
  s: 1000,
  second: 1000,
  m: 60_000,
  min: 60_000,
  minute: 60_000,
  h: 3_600_000,
  hour: 3_600_000,
  day: 86_400_000,
};
const SHORTEST_TOKEN = 8;

/** From "60/min", or from a number of requests a minute. */
export function parseRateLimit(value: unknown): RateLimit | undefined {
  if (value === undefined) return undefined;
  const [, requests, unit = 'min'] = /^\s*([1-9]\d{0,11})\s*(?:\/\s*([a-z]+)\s*)?$/i.exec(String(value)) ?? [];
  const window = WINDOWS[unit.toLowerCase()];
  if (requests && typeof window === 'number') return { requests: Number(requests), window };
  throw new UsageError('"rateLimit" must be a rate such as "10/s", "600/min", "5000/h" or "10000/day".');
}

/** A misspelt key is an error here, since an allow-list that went unread would allow everything. */
function readSection<T>(value: unknown, path: string, read: (fields: Fields) => T): T {
  try {
    const fields = new Fields(value, 'It');
    const section = read(fields);
    const [stray] = fields.unread();
    if (stray === undefined) return section;
    throw new UsageError(`There is no setting "${stray}".${didYouMean(stray, fields.known)}`);
  } catch (error) {
    if (!(error instanceof UsageError) || error.message.startsWith('In "')) throw error;
    throw new UsageError(`In "${path}" of the config: ${error.message}`);
  }
}

function required(fields: Fields, name: string): string {
  const text = fields.text(name);
  if (text === undefined) throw new UsageError(`"${name}" is missing or empty.`);
  return text;
}

function readGrant(fields: Fields): Grant {
  return {
    tools: fields.words('tools'),
    servers: fields.words('servers'),
    rateLimit: parseRateLimit(fields.any('rateLimit')),
    maxConcurrent: fields.count('maxConcurrent'),
    metrics: fields.flag('metrics'),
  };
}

function readToken(entry: unknown, name: string): Grant & { token: string } {
  return readSection(isObject(entry) ? entry : { token: entry }, `gateway.tokens.${name}`, (fields) => {
    const token = required(fields, 'token');
    if (token.length < SHORTEST_TOKEN) throw new UsageError(`"token" needs at least ${SHORTEST_TOKEN} characters.`);
    return { token, ...readGrant(fields) };
  });
}

function readJwt(fields: Fields): Grant & JwtOptions {
  const [key, secret] = [fields.text('publicKey'), fields.text('secret')];
  if (key && secret) throw new UsageError('Give "publicKey" or "secret", not both.');
  return {
    issuer: required(fields, 'issuer'),
    audience: required(fields, 'audience'),
    jwksUrl: fields.text('jwksUrl'),
    key: secret ? Buffer.from(secret) : key,
    ...readGrant(fields),
  };
}

function readLimits<Limits extends object>(fields: Fields, defaults: Limits): Limits {
  const read = (name: string): number | undefined =>
    name.startsWith('max') ? fields.count(name) : fields.duration(1, name);
  return Object.fromEntries(Object.entries(defaults).map(([name, value]) => [name, read(name) ?? value])) as Limits;
}

export function readSettings(section: unknown = {}): GatewaySettings {
  return readSection(section, 'gateway', (fields) => {
    const [tokens, jwt] = [fields.any('tokens') ?? {}, fields.any('jwt')];
    if (!isObject(tokens)) throw new UsageError('"tokens" must be an object, such as { "NAME": { "token": "..." } }.');
    const limits = readLimits(fields, LIMITS);
    return {
      ...limits,
      tokens: Object.fromEntries(Object.entries(tokens).map(([name, entry]) => [name, readToken(entry, name)])),
      jwt: jwt === undefined ? undefined : readSection(jwt, 'gateway.jwt', readJwt),
      allowedHosts: fields.words('allowedHosts') ?? [],
      allowedOrigins: fields.words('allowedOrigins') ?? [],
      redis: fields.text('redis'),
      redisPrefix: fields.text('redisPrefix'),
      audit: fields.text('audit'),
      transport: readLimits(fields, resolveLimits({ inputTimeout: limits.questionTimeout })),
    };
  });
}
