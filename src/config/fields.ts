import { isDeepStrictEqual } from 'node:util';
import { UsageError } from '../platform/errors.js';
import { isObject, type JsonObject } from '../platform/json.js';
import { timerDelay } from '../platform/timers.js';
import { fold } from './document.js';

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000 };

export function asText(value: unknown, what: string): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean' || typeof value === 'bigint' || Number.isSafeInteger(value)) return String(value);
  throw new UsageError(`${what} must be text in quotes.`);
}

/** Reads typed values from one object under any of their names, whatever the case, and remembers what was never read. */
export class Fields {
  readonly #object: JsonObject;
  readonly #keys = new Map<string, string[]>();
  readonly #read = new Set<string>();
  /** Every name asked for, to suggest one for a misspelt key. */
  readonly known: string[] = [];

  constructor(value: unknown, what: string) {
    if (!isObject(value)) throw new UsageError(`${what} must be an object.`);
    this.#object = value;
    for (const key of Object.keys(value)) this.#keys.set(fold(key), [...(this.#keys.get(fold(key)) ?? []), key]);
  }

  /** The key as it was written, and its value. A null counts as absent. */
  #find(names: string[]): [key: string, value: unknown] | [] {
    this.known.push(...names);
    const keys = names.flatMap((name) => this.#keys.get(fold(name)) ?? []);
    for (const key of keys) this.#read.add(key);
    const [first, ...others] = keys.filter((key) => this.#object[key] !== null && this.#object[key] !== undefined);
    if (first === undefined) return [];
    const rival = others.find((key) => !isDeepStrictEqual(this.#object[key], this.#object[first]));
    if (rival) throw new UsageError(`"${first}" and "${rival}" are the same setting, with different values. Keep one.`);
    return [first, this.#object[first]];
  }

  any(...names: string[]): unknown {
    return this.#find(names)[1];
  }

  text(...names: string[]): string | undefined {
    const [key, value] = this.#find(names);
    return key === undefined ? undefined : asText(value, `"${key}"`).trim() || undefined;
  }

  flag(...names: string[]): boolean | undefined {
    const [key, value] = this.#find(names);
    if (key === undefined) return undefined;
    const word = typeof value === 'object' ? '' : String(value).trim().toLowerCase();
    if (word !== 'true' && word !== 'false') throw new UsageError(`"${key}" must be true or false.`);
    return word === 'true';
  }

  count(...names: string[]): number | undefined {
    const [key, value] = this.#find(names);
    if (key === undefined) return undefined;
    const count = typeof value === 'number' || /^\d+(\.0+)?$/.test(String(value)) ? Number(value) : Number.NaN;
    if (!Number.isSafeInteger(count) || count < 1) throw new UsageError(`"${key}" must be a whole number above 0.`);
    return count;
  }

  /** In milliseconds, from a number of `unit`s or text such as "30s". */
  duration(unit: number, ...names: string[]): number | undefined {
    const [key, value] = this.#find(names);
    if (key === undefined) return undefined;
    const [, amount, suffix] =
      /^(\d+(?:\.\d+)?(?:e\+?\d+)?)\s*(ms|s|m|min|h)?$/.exec(String(value).trim().toLowerCase()) ?? [];
    const time = Math.round(Number(amount) * (UNITS[suffix ?? ''] ?? unit));
    if (!(time > 0)) throw new UsageError(`"${key}" must be a time above 0, such as "30s" or "5m".`);
    return timerDelay(time);
  }

  list(...names: string[]): string[] | undefined {
    const [key, value] = this.#find(names);
    if (key === undefined) return undefined;
    if (!Array.isArray(value)) throw new UsageError(`"${key}" must be a list, such as ["a", "b"].`);
    return value.map((item) => asText(item, `Each item of "${key}"`));
  }

  /** Names of tools or scopes: a list, or one string with commas or spaces between them. */
  words(...names: string[]): string[] | undefined {
    const value = this.any(...names);
    return (typeof value === 'string' ? value.split(/[\s,]+/) : this.list(...names))
      ?.map((word) => word.trim())
      .filter(Boolean);
  }

  table(...names: string[]): Record<string, string> | undefined {
    const [key, value] = this.#find(names);
    if (key === undefined) return undefined;
    if (!isObject(value)) throw new UsageError(`"${key}" must be an object, such as { "NAME": "value" }.`);
    const given = Object.entries(value).filter(([, item]) => item !== null);
    return Object.fromEntries(given.map(([name, item]) => [name.trim(), asText(item, `"${key}.${name}"`)]));
  }

  unread(): string[] {
    return Object.keys(this.#object).filter((key) => !this.#read.has(key));
  }
}
