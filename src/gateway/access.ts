// Who may call, and what they may see.
import { NAME_SEPARATOR } from '../hub/catalog.js';
import { matchesAny } from '../hub/patterns.js';
import type { HubTool } from '../hub/types.js';
import { messageOf, UsageError } from '../platform/errors.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { Identity } from '../rpc/service.js';
import { Authenticator, isRefusal } from '../server/transport/auth.js';
import { type GatewaySettings, type Grant, parseRateLimit, type RateLimit } from './settings.js';

/** Whether a pattern spells out some other server before its `__`, as `docs__*` does for `docs__admin` or `docs_`. */
function namesAnother(pattern: string, prefix: string): boolean {
  const stem = pattern.split('*', 1)[0] as string;
  return stem.includes(NAME_SEPARATOR) && !stem.startsWith(prefix);
}

/** `server__name` always works as a pattern, so that adding a second server does not change what one means. */
function namesTool(patterns: string[], { server, name, qualifiedName }: HubTool): boolean {
  if (qualifiedName === name && matchesAny(name, patterns)) return true;
  const prefix = server + NAME_SEPARATOR;
  const ambiguous = prefix.indexOf(NAME_SEPARATOR) < server.length;
  const own = ambiguous ? patterns.filter((pattern) => !namesAnother(pattern, prefix)) : patterns;
  return matchesAny(qualifiedName, own) || matchesAny(prefix + name, own);
}

/** A caller may do what all of its grants allow. */
export class Policy {
  readonly rateLimit: RateLimit | undefined;
  readonly maxConcurrent: number | undefined;
  readonly limitsTools: boolean;
  /** Whether anything is hidden from it. */
  readonly restricted: boolean;
  readonly metrics: boolean;
  readonly #grants: Grant[];

  constructor(...grants: Grant[]) {
    this.#grants = grants;
    this.rateLimit = grants.findLast((grant) => grant.rateLimit)?.rateLimit;
    this.maxConcurrent = grants[0]?.maxConcurrent;
    this.limitsTools = grants.some((grant) => grant.tools);
    this.restricted = this.limitsTools || grants.some((grant) => grant.servers);
    this.metrics = grants[0]?.metrics ?? !this.restricted;
  }

  readonly allowsTool = (tool: HubTool): boolean =>
    !this.restricted ||
    this.#grants.every(
      ({ tools, servers }) => (!servers || matchesAny(tool.server, servers)) && (!tools || namesTool(tools, tool)),
    );

  /**
   * Whether it gets a server's prompts and resources. They can hold what the hidden tools would give, so a list of
   * tools opens them only where it names the whole server.
   */
  allowsServer(server: string): boolean {
    return this.#grants.every(({ tools, servers }) =>
      servers
        ? matchesAny(server, servers)
        : !tools || tools.includes('*') || tools.includes(`${server}${NAME_SEPARATOR}*`),
    );
  }
}

const EVERYTHING = new Policy();
const NOTHING = new Policy({ tools: [], servers: [] });

/** A claim that cannot be read allows nothing. */
function namesIn(claim: unknown): string[] | undefined {
  if (claim === undefined) return undefined;
  return [claim].flat().flatMap((item) => (typeof item === 'string' ? (item.match(/[^\s,]+/g) ?? []) : []));
}

function rateIn(claim: unknown): RateLimit | undefined {
  try {
    return parseRateLimit(claim ?? undefined);
  } catch {
    throw new McpError(ErrorCode.InvalidRequest, 'The token\'s "rate_limit" must be a rate such as "600/min".');
  }
}

export class Access {
  /** Whether there is more than one token or subject. */
  readonly tellsCallersApart: boolean;
  /** What decides the lists that callers get. */
  readonly allowLists: unknown[];
  readonly #authenticator: Authenticator | undefined;
  readonly #named: Map<string, Policy>;
  readonly #jwt: Grant;

  constructor({ tokens, jwt }: Pick<GatewaySettings, 'tokens' | 'jwt'>) {
    this.#named = new Map(Object.entries(tokens).map(([name, grant]) => [name, new Policy(grant)]));
    this.#jwt = jwt ? { ...jwt, metrics: jwt.metrics ?? false } : { tools: [], servers: [] };
    this.tellsCallersApart = jwt !== undefined || this.#named.size > 1;
    this.allowLists = [...Object.entries(tokens), ['', this.#jwt] as const].flatMap(([name, { tools, servers }]) =>
      tools || servers ? [{ name, tools, servers }] : [],
    );
    try {
      this.#authenticator = jwt || this.#named.size > 0 ? new Authenticator({ tokens, jwt }) : undefined;
    } catch (error) {
      throw new UsageError(`${messageOf(error).replace(/^auth\./, 'gateway.')}.`);
    }
  }

  /** Gives nothing for a token that is not valid, and throws if it could not be checked. */
  async verify(token: string): Promise<Identity | undefined> {
    const outcome = await this.#authenticator?.check(`Bearer ${token}`);
    if (!outcome || !isRefusal(outcome)) return outcome;
    if (outcome.status === 503) throw new Error(outcome.message);
    return undefined;
  }

  /** A caller has no identity where the transport asks for none: on stdio, or with `--no-auth`. */
  policyOf(identity: Identity | undefined): Policy {
    if (!identity) return EVERYTHING;
    const { claims, subject } = identity;
    if (!claims) return this.#named.get(subject) ?? NOTHING;
    const rateLimit = rateIn(claims.rate_limit);
    return new Policy(this.#jwt, { tools: namesIn(claims.tools), servers: namesIn(claims.servers), rateLimit });
  }
}
