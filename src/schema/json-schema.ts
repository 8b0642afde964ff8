// Checks values against a plain JSON Schema. Loaded on first use.
import { createContext, Script } from 'node:vm';
import { type OutputUnit, type SchemaDraft, Validator } from '@cfworker/json-schema';
import { parseJson, stringifyJson } from '../platform/json.js';
import type { JsonSchema } from '../protocol/types.js';
import { describeProblems } from './problems.js';
import type { Outcome, SchemaOptions } from './types.js';

const DEFAULT_TIMEOUT = 3000;
/** Without these keywords, the cost of a check is at most the schema's size times the value's. */
const UNBOUNDED_KEYWORD = /"(\$ref|\$dynamicRef|\$recursiveRef|pattern|patternProperties|format|uniqueItems)":/;
/** These only say that something below them failed. */
const SUMMARY_KEYWORD = /^(properties|patternProperties|items|prefixItems|allOf|\$ref|false)$/;
/** No integer past 2^53 has fewer digits. */
const LONG_NUMBER = /\d{16}/;
const DIALECTS: [RegExp, SchemaDraft][] = [
  [/2020-12|json-schema\.org\/schema/, '2020-12'],
  [/2019-09/, '2019-09'],
  [/draft-0[67]/, '7'],
  [/draft-04/, '4'],
];

const watched = { script: new Script('work()'), context: createContext({ work: undefined }) };

/** Only the VM's watchdog can stop a regular expression. Gives undefined when the time runs out. */
function withinTime<T>(timeout: number, work: () => T): T | undefined {
  watched.context.work = work;
  try {
    return watched.script.runInContext(watched.context, { timeout });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return undefined;
    throw error;
  } finally {
    watched.context.work = undefined;
  }
}

function draftOf(declared: unknown): SchemaDraft {
  const draft = declared == null ? '2020-12' : DIALECTS.find(([pattern]) => pattern.test(String(declared)))?.[1];
  if (!draft) throw new TypeError(`The JSON Schema dialect ${declared} is not supported; use 2020-12 or draft-07.`);
  return draft;
}

function isPlainJson(value: unknown): boolean {
  if (typeof value !== 'object')
    return typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
  if (value === null) return true;
  return Array.isArray(value)
    ? value.every(isPlainJson)
    : !(value instanceof Date) && Object.values(value).every(isPlainJson);
}

/**
 * The validator knows no bigint. Each gets a stand-in number, distinct and in the same order,
 * so that bounds, `const`, `enum` and `uniqueItems` are judged exactly.
 */
function withStandIns<T>(data: T): { data: T; originals: Map<string, bigint> } {
  const text = stringifyJson(data);
  const exact = parseJson(text, Number.POSITIVE_INFINITY);
  if (!LONG_NUMBER.test(text)) return { data: exact as T, originals: new Map() };
  const found = new Set<bigint>();
  JSON.stringify(exact, (_key, item) => (typeof item === 'bigint' ? found.add(item).size : item));
  const standIns = new Map<bigint, number>();
  let previous = Number.NEGATIVE_INFINITY;
  for (const integer of [...found].sort((a, b) => (a < b ? -1 : 1))) {
    const nearest = Math.max(-1e308, Math.min(1e308, Number(integer)));
    previous = nearest > previous ? nearest : previous + Math.abs(previous) * Number.EPSILON;
    standIns.set(integer, previous);
  }
  return {
    data: JSON.parse(JSON.stringify(exact, (_key, item) => standIns.get(item) ?? item)),
    originals: new Map([...standIns].map(([integer, standIn]) => [String(standIn), integer])),
  };
}

function describe(errors: OutputUnit[], originals?: Map<string, bigint>): string {
  const specific = errors.filter(({ keyword }) => !SUMMARY_KEYWORD.test(keyword));
  return describeProblems(specific.length > 0 ? specific : errors, ({ instanceLocation, error }) => ({
    path: instanceLocation.split('/').slice(1).map(decodeURIComponent),
    message: error.replace(/-?\d[\d.e+]{13,}\d/g, (digits) => String(originals?.get(digits) ?? digits)),
  }));
}

export function compileJsonSchema(source: JsonSchema, options: SchemaOptions): (value: unknown) => Outcome {
  const { $schema, ...schema } = source;
  const settings = { draft: draftOf($schema), formatAssertions: options.io !== 'output' };
  const timeout = options.validationTimeout ?? DEFAULT_TIMEOUT;
  const unbounded = UNBOUNDED_KEYWORD.test(stringifyJson(schema));
  const own = withStandIns(schema);
  const usual = new Validator(own.data, settings);

  return (value) => {
    let [validator, instance, originals] = [usual, value, own.originals];
    if (!isPlainJson(value)) {
      const both = withStandIns<[JsonSchema, unknown]>([originals.size > 0 ? schema : {}, value]);
      if (originals.size > 0) validator = new Validator(both.data[0], settings);
      [instance, originals] = [both.data[1], both.originals];
    }
    const verdict = unbounded ? withinTime(timeout, () => validator.validate(instance)) : validator.validate(instance);
    if (!verdict) {
      return { problem: `checking took more than ${timeout} ms (setting: validationTimeout)`, timedOut: true };
    }
    return verdict.valid ? { value } : { problem: describe(verdict.errors, originals) };
  };
}
