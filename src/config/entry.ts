// Any client's entry for one server, as tooldock would write it. Variables are translated but not expanded.
import { UsageError } from '../platform/errors.js';
import { isObject } from '../platform/json.js';
import { didYouMean } from '../platform/suggest.js';
import type { OAuthSettings, ProcessTarget, ServerSettings, UrlTarget } from '../platform/targets.js';
import { deeplyCertain, fold } from './document.js';
import { asText, Fields } from './fields.js';
import type { Owner } from './owners.js';
import { outsideRestrictions, type Source, valueAt } from './source.js';
import { escapeText, mapStrings, rewrite, translate } from './variables.js';

type Target = Partial<ProcessTarget & Omit<UrlTarget, 'transport'>> & { type?: 'http' | 'sse' };

export type Entry = Target & ServerSettings & { envFile?: string; disabled?: boolean };

export interface ReadEntry {
  entry: Entry;
  /** What was not honoured, or had to be guessed. */
  warnings: string[];
  /** The keys by which another client skips approvals. They never count here. */
  permissions: string[];
}

const TYPES: [RegExp, 'stdio' | 'http' | 'sse' | 'remote'][] = [
  [/^(stdio|studio|stido|local|command|process)$/, 'stdio'],
  [/^(https?|stream(able|ble|mable|ing)?(https?)?|httpstream(able|ing)?)$/, 'http'],
  [/^(http\+?)?sse$/, 'sse'],
  [/^(remote|url)$/, 'remote'],
];
const PERMISSIONS = ['autoApprove', 'alwaysAllow', 'trust'];
const UNSUPPORTED = {
  'runs with no sandbox': ['sandboxEnabled', 'sandbox'],
  'runs no command for its headers': ['headersHelper', 'http_headers_helper'],
  "follows tooldock's own rules for approval": ['default_tools_approval_mode'],
};
/** Keys that change nothing about how a server is reached or what it may do. */
const COSMETIC =
  /^(\/\/|[$_#]|(name|id|title|icon|comment|notes?|version|gallery|source|dev|settings|supports_parallel_tool_calls)$)/i;

function defined<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}

const unlessEmpty = <T extends object>(value: T | undefined): T | undefined =>
  value && Object.keys(value).length > 0 ? value : undefined;

function readType(fields: Fields): 'stdio' | 'http' | 'sse' | 'remote' | undefined {
  const types = ['type', 'transport', 'transportType'].flatMap((key) => {
    const word = fields.text(key);
    if (word === undefined) return [];
    const type = TYPES.find(([spelling]) => spelling.test(fold(word)))?.[1];
    if (type) return [type];
    throw new UsageError(
      `The ${key} "${word}" is not supported. Use "stdio", "http" or "sse".${didYouMean(word, ['stdio', 'http', 'sse'])}`,
    );
  });
  const exact = types.find((type) => type !== 'remote');
  if (types.some((type) => type !== exact && type !== 'remote')) {
    throw new UsageError(`It names two transports, ${types.join(' and ')}. Keep one.`);
  }
  return exact ?? types[0];
}

/** Codex names variables in keys of their own; each becomes a reference. */
const reference = (variable: string): string => `\${${variable}}`;

function readProcess(fields: Fields, inOurSyntax: <T>(value: T) => T): Target {
  const given = fields.any('command');
  // Zed once nested the command, and opencode gives it as a list.
  const nested = isObject(given) ? new Fields(given, '"command"') : undefined;
  const [command, ...leading] = Array.isArray(given)
    ? (fields.list('command') ?? [])
    : [nested ? nested.text('path') : fields.text('command')];
  if (!command) throw new UsageError('"command" is empty.');
  const passed = [fields.any('env_vars') ?? []]
    .flat()
    .map((item) => asText(isObject(item) ? item.name : item, 'Each item of "env_vars"'));
  const target = inOurSyntax({
    command,
    args: unlessEmpty([
      ...(leading as string[]),
      ...(nested?.list('args') ?? []),
      ...(fields.list('args', 'arguments') ?? []),
    ]),
    env: { ...nested?.table('env'), ...fields.table('env', 'environment') },
    cwd: fields.text('cwd', 'workingDirectory'),
    inheritEnv: fields.flag('inheritEnv'),
  });
  return {
    ...target,
    env: unlessEmpty({ ...Object.fromEntries(passed.map((name) => [name, reference(name)])), ...target.env }),
  };
}

function readOAuth(entry: Fields, warnings: string[]): OAuthSettings | false | undefined {
  const given = entry.any('oauth', 'auth');
  const scopes = entry.words('scopes');
  if (given === false) return false;
  const fields = new Fields(given === undefined || given === true || given === 'oauth' ? {} : given, '"oauth"');
  if (fields.flag('enabled') === false) return false;
  const grant = fields.text('grant', 'grantType');
  if (grant !== undefined && grant !== 'authorization_code' && grant !== 'client_credentials') {
    throw new UsageError('"oauth.grant" must be "authorization_code" or "client_credentials".');
  }
  const redirectPort = /^http:\/\/[^/]+:(\d+)/.exec(fields.text('redirectUri') ?? '')?.[1];
  const settings = defined<OAuthSettings>({
    clientId: fields.text('clientId'),
    clientSecret: fields.text('clientSecret'),
    clientMetadataUrl: fields.text('clientMetadataUrl'),
    scopes: unlessEmpty(fields.words('scopes', 'scope') ?? scopes),
    callbackPort: fields.count('callbackPort') ?? (redirectPort ? Number(redirectPort) : undefined),
    grant,
    privateKey: fields.text('privateKey'),
    signingAlgorithm: fields.text('signingAlgorithm'),
  });
  for (const key of fields.unread()) warnings.push(`"oauth.${key}" is not used.${didYouMean(key, fields.known)}`);
  return unlessEmpty(settings);
}

function readRemote(fields: Fields, url: string, inOurSyntax: <T>(value: T) => T, warnings: string[]): Target {
  const headers = Object.entries(inOurSyntax(fields.table('headers', 'http_headers') ?? {}));
  for (const [name, variable] of Object.entries(fields.table('env_http_headers') ?? {}))
    headers.push([name, reference(variable)]);
  const bearer = fields.text('bearer_token_env_var');
  if (bearer) headers.push(['Authorization', `Bearer ${reference(bearer)}`]);
  if (fields.any('bearer_token'))
    throw new UsageError('"bearer_token" is not read. Name a variable in "bearer_token_env_var".');
  const unique = new Map<string, [string, string]>();
  for (const [name, value] of headers) {
    const earlier = unique.get(name.toLowerCase());
    if (earlier && earlier[1] !== value) throw new UsageError(`The header "${name}" is given twice. Keep one.`);
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new UsageError(`"${name}" cannot be the name of a header.`);
    unique.set(name.toLowerCase(), [name, value]);
  }
  return {
    url: inOurSyntax(url),
    headers: unlessEmpty(Object.fromEntries(unique.values())),
    oauth: inOurSyntax(readOAuth(fields, warnings)),
  };
}

function readTarget(fields: Fields, owner: Owner, warnings: string[]): Target & { envFile?: string } {
  const inOurSyntax = <T>(value: T): T =>
    mapStrings(value, (text) => {
      const whole = owner.variables === 'none' && /^(?:Bearer )?(\$\{[\w:]+\})$/.exec(text)?.[1];
      if (whole) warnings.push(`${owner.label} has no variables, so ${whole} is passed on as written.`);
      return translate(text, owner.variables);
    });
  const type = readType(fields);
  const httpUrl = fields.text('httpUrl');
  const plainUrl = fields.text('url', 'serverUrl', 'baseUrl');
  const url = httpUrl ?? plainUrl;
  const hasCommand = (fields.any('command') ?? '') !== '';
  const envFile = inOurSyntax(fields.text('envFile'));
  if (hasCommand && url && !type) throw new UsageError('It has both "command" and "url". Keep one, or set "type".');
  if (hasCommand && (type ?? 'stdio') === 'stdio') return { ...readProcess(fields, inOurSyntax), envFile };
  if (url && type !== 'stdio') {
    const stated = httpUrl ? 'http' : (type ?? owner.untypedTransport);
    const detected = stated === 'remote' || (stated === 'http' && owner.httpFallsBack);
    return { type: detected ? undefined : stated, ...readRemote(fields, url, inOurSyntax, warnings), envFile };
  }
  if (fields.any('settings')) throw new UsageError("It belongs to an editor's extension, and has no command to start.");
  const needed = type === 'stdio' ? '"command"' : type ? '"url"' : '"command" or "url"';
  const unread = fields.unread().map((key) => `"${key}"`);
  throw new UsageError(`It needs a ${needed}${unread.length > 0 ? `, but has only ${unread.join(', ')}` : ''}.`);
}

function readTimeouts(fields: Fields, owner: Owner, warnings: string[]): Pick<Entry, 'timeout' | 'startTimeout'> {
  const startInMilliseconds = fields.duration(1, 'startTimeout', 'startup_timeout_ms');
  const startTimeout = fields.duration(1000, 'startup_timeout_sec') ?? startInMilliseconds;
  const toolTimeout = fields.duration(1000, 'tool_timeout_sec');
  const given = fields.any('timeout');
  if (isObject(given)) {
    const parts = new Fields(given, '"timeout"');
    return { startTimeout: parts.duration(1, 'startup'), timeout: parts.duration(1, 'request', 'execution') };
  }
  // An entry pasted from Cline is known by its keys.
  const fromCline = fields.any('autoApprove') ?? fields.any('alwaysAllow') ?? fields.any('transportType');
  const small = Number(given) < 1000;
  let unit = owner.timeoutUnit ?? (small && (fromCline || fields.any('type') === 'streamableHttp') ? 1000 : undefined);
  if (!unit && small && Number(given) > 0) {
    unit = Number(given) < 100 ? 1000 : 1;
    const read = unit === 1 ? 'milliseconds' : 'seconds';
    warnings.push(`"timeout": ${given} is read as ${read}. Write "${given}s" or "${given}ms" to say which.`);
  }
  const timeout = fields.duration(unit ?? 1, 'timeout');
  if (owner.timeoutIsForStart) return { startTimeout: startTimeout ?? timeout, timeout: toolTimeout };
  return { startTimeout, timeout: toolTimeout ?? timeout };
}

function readSettings(fields: Fields): ServerSettings {
  return {
    description: fields.text('description'),
    includeTools:
      fields.words('includeTools', 'enabledTools', 'allowedTools') ??
      (Array.isArray(fields.any('tools')) ? fields.words('tools') : undefined),
    allowTools: unlessEmpty(fields.words('allowTools')),
    required: fields.flag('required'),
    maxTotalTimeout: fields.duration(1, 'maxTotalTimeout'),
    idleTimeout: fields.duration(1, 'idleTimeout'),
    maxMessageBytes: fields.count('maxMessageBytes'),
    maxDepth: fields.count('maxDepth'),
    maxListPages: fields.count('maxListPages'),
    maxListItems: fields.count('maxListItems'),
    maxProcesses: fields.count('maxProcesses'),
    processPerToken: fields.flag('processPerToken'),
  };
}

/** VS Code keeps the answer to an `${input:id}` to itself, so here it comes from the variable `INPUT_ID`. */
function inputsAsVariables(template: string, source: Source): string {
  return rewrite(template, ({ kind, name }) => {
    if (kind !== 'input') return undefined;
    const inputs = [source.data.inputs ?? valueAt(source.data, ['mcp', 'inputs'])].flat();
    const preset = inputs.filter(isObject).find(({ id }) => id === name)?.default;
    const fallback = typeof preset === 'string' && !/[{}]/.test(preset) ? `:-${escapeText(preset)}` : '';
    return reference(`INPUT_${name.toUpperCase().replace(/\W/g, '_')}${fallback}`);
  });
}

/** Works even for an entry that cannot be read any further. */
export function isDisabled(source: Source, name: string, project: string): boolean {
  const fields = new Fields(deeplyCertain(source.entries.get(name)?.value), 'The entry');
  return switchedOff(fields) || outsideRestrictions(source, name, project).disabled;
}

function switchedOff(fields: Fields): boolean {
  const [disabled, enabled] = [fields.flag('disabled', 'disable'), fields.flag('enabled', 'enable', 'isActive')];
  return disabled === true || enabled === false;
}

/** Throws a `UsageError` that says what is wrong with the entry. */
export function readEntry(source: Source, name: string, project: string): ReadEntry {
  const fields = new Fields(deeplyCertain(source.entries.get(name)?.value), 'The entry');
  const warnings: string[] = [];
  const outside = outsideRestrictions(source, name, project);
  const excluded = ['excludeTools', 'disabledTools', 'blockedTools'].flatMap((key) => fields.words(key) ?? []);
  const entry = defined<Entry>({
    ...mapStrings(readTarget(fields, source.owner, warnings), (text) => inputsAsVariables(text, source)),
    ...readSettings(fields),
    ...readTimeouts(fields, source.owner, warnings),
    excludeTools: unlessEmpty([...excluded, ...outside.excludeTools]),
    disabled: switchedOff(fields) || outside.disabled || undefined,
  });

  const isSet = (key: string): boolean => {
    const value = fields.any(key);
    return Boolean(typeof value === 'object' ? unlessEmpty(value ?? {}) : value);
  };
  for (const [effect, keys] of Object.entries(UNSUPPORTED)) {
    for (const key of keys.filter(isSet)) warnings.push(`"${key}" is not supported, so the server ${effect}.`);
  }
  if (isObject(fields.any('tools')))
    warnings.push(`"tools" is not supported, so the server follows tooldock's own rules for approval.`);
  const permissions = PERMISSIONS.filter(isSet);
  const known = [...fields.known];
  for (const key of fields.unread()) {
    if (!COSMETIC.test(key) && isSet(key)) warnings.push(`"${key}" is not used.${didYouMean(key, known)}`);
  }
  return { entry, warnings, permissions };
}
