// An entry as the owner of a file writes it, so that the owner can still read the file.
import { basename } from 'node:path';
import type { JsonObject } from '../../platform/json.js';
import type { Entry } from '../entry.js';
import { OWNERS } from '../owners.js';
import type { Source } from '../source.js';
import { mapStrings, rewrite } from '../variables.js';

type Pairs = [string, string][];

const tableOf = (pairs: Pairs): Record<string, string> | undefined =>
  pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
const soleVariable = (text: string): string | undefined => /^\$\{(?:env:)?(\w+)\}$/.exec(text)?.[1];

function forCodex({
  env = {},
  headers = {},
  includeTools,
  excludeTools,
  timeout,
  startTimeout,
  disabled,
  ...rest
}: Entry): JsonObject {
  const passed = Object.keys(env).filter((name) => soleVariable(env[name] ?? '') === name);
  const bearer = soleVariable(/^Bearer (.*)/.exec(headers.Authorization ?? '')?.[1] ?? '');
  const others = Object.entries(headers).filter(([name]) => !(bearer && name === 'Authorization'));
  return {
    ...rest,
    env: tableOf(Object.entries(env).filter(([name]) => !passed.includes(name))),
    env_vars: passed.length > 0 ? passed : undefined,
    bearer_token_env_var: bearer,
    http_headers: tableOf(others.filter(([, value]) => !soleVariable(value))),
    env_http_headers: tableOf(
      others.flatMap(([name, value]): Pairs => (soleVariable(value) ? [[name, soleVariable(value) ?? '']] : [])),
    ),
    enabled_tools: includeTools,
    disabled_tools: excludeTools,
    tool_timeout_sec: timeout && timeout / 1000,
    startup_timeout_sec: startTimeout && startTimeout / 1000,
    enabled: disabled ? false : undefined,
  };
}

function withVariablesAs(entry: Entry, spell: (name: string) => string): Entry {
  return mapStrings(entry, (text) =>
    rewrite(text, ({ kind, name, fallback }) => (kind === 'env' && fallback === undefined ? spell(name) : undefined)),
  );
}

function forOpencode(entry: Entry): JsonObject {
  const {
    command,
    args = [],
    env,
    startTimeout,
    disabled,
    ...rest
  } = withVariablesAs(entry, (name) => `{env:${name}}`);
  const target = command ? { type: 'local', command: [command, ...args], environment: env } : { type: 'remote' };
  return { ...target, ...rest, timeout: startTimeout, enabled: disabled ? false : undefined };
}

function forOthers(given: Entry, { owner, path }: Source): JsonObject {
  const prefixes = [OWNERS.vsCode, OWNERS.cursor, OWNERS.cline, OWNERS.windsurf].some((other) => other === owner);
  const { timeout, ...entry } = prefixes ? withVariablesAs(given, (name) => `\${env:${name}}`) : given;
  // These clients refuse or misread a URL with no type, and Claude Code shares `.mcp.json`.
  const needsType =
    [OWNERS.claudeCode, OWNERS.vsCode, OWNERS.cline].some((other) => other === owner) || basename(path) === '.mcp.json';
  const type = entry.type ?? (needsType && entry.url ? (/\/sse\/?(\?|$)/.test(entry.url) ? 'sse' : 'http') : undefined);
  const shaped: JsonObject = { type, ...entry };
  if (owner === OWNERS.cline && type === 'http') shaped.type = 'streamableHttp';
  if (timeout)
    shaped.timeout = owner.timeoutUnit ? timeout / owner.timeoutUnit : timeout < 1000 ? `${timeout}ms` : timeout;
  return shaped;
}

export function shapeFor(source: Source, entry: Entry): JsonObject {
  const shaped =
    source.owner === OWNERS.codex
      ? forCodex(entry)
      : source.owner === OWNERS.opencode
        ? forOpencode(entry)
        : forOthers(entry, source);
  return Object.fromEntries(Object.entries(shaped).filter(([, value]) => value !== undefined));
}
