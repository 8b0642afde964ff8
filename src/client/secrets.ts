// The credentials that a server was given, and how it may spell them when it repeats them.
import { LocalError } from '../platform/errors.js';
import { isObject } from '../platform/json.js';
import { MASK, maskSecrets, secretValues } from '../platform/secrets.js';
import type { ProcessTarget, UrlTarget } from '../platform/targets.js';
import { McpError } from '../protocol/errors.js';

/** Under a name that suggests no secret, a value like `json` or `8080` is a setting. Masking it would garble the rest. */
export const SETTING = /^([a-z]{0,12}|.{0,5})$/is;
/** No secret under any name, as in `USE_AUTH=true` or `BASE_URL=https://example.com`. */
const HARMLESS = /^(|true|false|none|bearer|basic|https?:\/\/[\w.:-]+\/?)$/i;
/** Looks like a key under any name: long, with letters and digits, and neither a path nor a URL. */
const KEY_LIKE = /^(?=.*\d)(?=.*[a-z])[a-z\d][\w+/=.-]{15,}$/i;
/** `--token=x`, `TOKEN=x` and `Authorization: x`, also as one word of a shell's command line. */
const NAMED_VALUE = /^-*([\w-]+)(?:=|: ?(?!\/\/))(.+)$/s;
/** In a connection string such as `Server=db;Pwd=x` or `host=db password=x`. */
const CONNECTION_SECRET = /(?<=;\s?(?:pwd|password|\w{0,20}key)=)[^;]+|(?<=(?:^|\s)password=)[^\s;]+/gi;
/** Fields whose values are the protocol's own words. */
const FIXED_CHOICE = /^(type|mimeType|resultType|level|role|status|method|mode|action)$/;

/** `Bearer x` is also repeated as `x`. */
const withoutScheme = (value: string): string[] => [value, value.replace(/^\w+ +(?=\S+$)/, '')];

function urlSecrets(text: string): string[] {
  if (!URL.canParse(text)) return [];
  const { password, searchParams } = new URL(text);
  const decoded = new URLSearchParams(`p=${password.replace(/[+&]/g, encodeURIComponent)}`).get('p') ?? '';
  return [password, decoded, ...secretValues(Object.fromEntries(searchParams))];
}

function commandLineSecrets(words: string[]): string[] {
  return words.flatMap((word, index) => {
    const flag = /^--[\w-]+$/.test(word) ? [word, word.slice(2), words[index + 1]] : undefined;
    const [, name = '', value = ''] = flag ?? NAMED_VALUE.exec(word) ?? [];
    const named = /ur[il]$/i.test(name) || value.startsWith('--') ? [] : secretValues({ [name]: value });
    return [...named.flatMap(withoutScheme), ...urlSecrets(word), ...urlSecrets(value)];
  });
}

/** The keys and tokens in this process's environment. */
export function environmentSecrets(): string[] {
  return Object.entries(process.env).flatMap(([name, value = '']) =>
    /(KEY|TOKEN|SECRET|PASSWORD)$/i.test(name) && !SETTING.test(value) ? [value] : [],
  );
}

/** What a target holds under a name that suggests a secret, or takes from this process's keys. */
export function targetSecrets(target: object): string[] {
  if (!('command' in target || 'url' in target)) return [];
  const { command, args, env, inheritEnv, url, headers, oauth } = target as Partial<ProcessTarget & UrlTarget>;
  const { clientSecret = '', privateKey = '' } = oauth || {};
  // Plain JavaScript may give numbers, or an unset variable's undefined.
  const words = [command ?? url, args ?? []].flat().map(String);
  const named = Object.entries({ ...env, ...headers }).map(([name, value]) => [name, String(value ?? '')] as const);
  const values = named.map(([, value]) => value);
  const shellLines = words.filter((word) => /\s/.test(word)).map((line) => line.split(/[\s'"]+/));
  const given = [...words, ...values].join('\n');
  return [
    ...secretValues(Object.fromEntries(named)).flatMap(withoutScheme),
    ...values.filter((value) => KEY_LIKE.test(value)),
    ...values.flatMap(urlSecrets),
    ...[...words, ...values].flatMap((text) => text.match(CONNECTION_SECRET) ?? []),
    ...[words, ...shellLines].flatMap(commandLineSecrets),
    ...environmentSecrets().filter((secret) => inheritEnv || given.includes(secret)),
    clientSecret,
    privateKey,
  ].filter((value) => !HARMLESS.test(value));
}

/** Inside longer data, as in `user:password`, base64 has one spelling for each of three offsets. */
function base64Spellings(bytes: Buffer): string[] {
  const inside = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  return [bytes.toString('base64'), ...inside].flatMap((text) => [text, text.replace(/\+/g, '-').replace(/\//g, '_')]);
}

function spellings(secret: string): string[] {
  if (SETTING.test(secret)) return [secret];
  const bytes = Buffer.from(secret);
  const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
  return [
    secret,
    // Logs are read a line at a time, and a private key has many.
    ...secret.split(/\r?\n/).filter((line) => line.length >= 16),
    inJson(secret),
    inJson(secret).replaceAll('/', '\\/'),
    inJson(inJson(secret)),
    encodeURIComponent(bytes.toString()),
    new URLSearchParams({ '': secret }).toString().slice(1),
    ...base64Spellings(bytes),
  ];
}

/** Binary content is masked in its bytes, since a mask in its text would leave no valid base64. */
function maskBinary(base64: string, secrets: string[]): string {
  const asBytes = secrets.map((secret) => Buffer.from(secret).toString('latin1'));
  const masked = Buffer.from(maskSecrets(Buffer.from(base64, 'base64').toString('latin1'), asBytes), 'latin1');
  const text = masked.toString('base64');
  // A secret may itself be base64.
  return maskSecrets(text, secrets) === text ? text : btoa(MASK);
}

/** Gives a copy of any JSON value without the secrets: as they are, inside JSON text, in a URL or in base64. */
export type Mask = <T>(value: T) => T;

export function maskFor(secrets: readonly string[]): Mask {
  // Longest first, so that a secret inside another leaves no remainder.
  const spelled = [...new Set(secrets.flatMap(spellings))].sort((a, b) => b.length - a.length);
  // A secret that is a plain word, as in `SORT_KEY=text`, must not cost a message its shape.
  const unmistakable = spelled.filter((secret) => !SETTING.test(secret));
  const maskField = ([key, value]: [string, unknown]): [string, unknown] => [
    maskSecrets(key, unmistakable),
    typeof value === 'string' && FIXED_CHOICE.test(key) ? maskSecrets(value, unmistakable) : mask(value),
  ];
  const mask = (value: unknown): unknown => {
    if (typeof value === 'string') return maskSecrets(value, spelled);
    if (Array.isArray(value)) return value.map(mask);
    if (isObject(value)) {
      const masked = Object.fromEntries(Object.entries(value).map(maskField));
      const field = value.type === 'image' || value.type === 'audio' ? 'data' : 'uri' in value && 'blob';
      const binary = field && value[field];
      if (field && typeof binary === 'string' && masked[field] !== binary) masked[field] = maskBinary(binary, spelled);
      return masked;
    }
    const digits = typeof value === 'number' || typeof value === 'bigint' ? String(value) : '';
    return !SETTING.test(digits) && secrets.includes(digits) ? MASK : value;
  };
  return mask as Mask;
}

/** In place, so that the error keeps its class. Any other kind is the caller's own, such as an abort's reason. */
export function maskError(error: unknown, mask: Mask): unknown {
  if (error instanceof McpError) Object.assign(error, { reason: mask(error.reason), data: mask(error.data) });
  else if (!(error instanceof LocalError)) return error;
  maskError(error.cause, mask);
  return Object.assign(error, { message: mask(error.message), stack: mask(error.stack) });
}
