// The key=value words of `call` and `prompt`.
import { coerceArguments } from '../../hub/arguments.js';
import { messageOf, UsageError } from '../../platform/errors.js';
import { isObject, type JsonObject, parseJson } from '../../platform/json.js';
import { didYouMean } from '../../platform/suggest.js';
import type { JsonSchema, Prompt } from '../../protocol/types.js';

/** Each key's values, in order. */
export type Pairs = Map<string, string[]>;

export function readPairs(words: string[]): Pairs {
  const pairs: Pairs = new Map();
  for (const word of words) {
    const at = word.indexOf('=');
    if (at < 1) throw new UsageError(`"${word}" is not key=value. Quote a value that has spaces: key="two words".`);
    const key = word.slice(0, at);
    pairs.set(key, [...(pairs.get(key) ?? []), word.slice(at + 1)]);
  }
  return pairs;
}

export function readJsonArguments(text: string): JsonObject {
  let value: unknown;
  try {
    value = parseJson(text);
  } catch (error) {
    throw new UsageError(`--args is not valid JSON: ${messageOf(error)}`);
  }
  if (!isObject(value)) throw new UsageError('--args must be a JSON object, such as {"a": 1}.');
  return value;
}

/** A server may silently ignore a mistyped key, and do something else than was meant. */
function checkKey(key: string, schema: JsonSchema): void {
  const known = Object.keys(isObject(schema.properties) ? schema.properties : {});
  if (known.includes(key) || schema.patternProperties || schema.additionalProperties) return;
  const hint = didYouMean(key, known);
  if (!hint && schema.additionalProperties !== false) return;
  throw new UsageError(`There is no argument "${key}".${hint || ` There are: ${known.join(', ') || 'none'}.`}`);
}

function typedValue(key: string, values: string[], schema: JsonSchema, others: JsonObject): unknown {
  const typed = (value: unknown): unknown => coerceArguments(schema, { ...others, [key]: value })[key];
  const single = typed(values[0]);
  if (values.length === 1 && typeof single !== 'string') return single;
  // Only where the schema wants a list does "[]" become one.
  if (Array.isArray(typed('[]'))) return typed(values);
  if (values.length > 1) throw new UsageError(`"${key}" is given ${values.length} times, but takes one value.`);
  // A server that does not check its arguments would read "no" as true.
  const property = isObject(schema.properties) && schema.properties[key];
  if (isObject(property) && property.type === 'boolean') {
    throw new UsageError(`"${key}" takes true or false.`);
  }
  return single;
}

/** Values take the type that the schema gives them. A repeated key makes a list. */
export function typedArguments(pairs: Pairs, schema: JsonSchema): JsonObject {
  const plain = Object.fromEntries([...pairs].map(([key, values]) => [key, values[0]]));
  for (const key of pairs.keys()) checkKey(key, schema);
  return Object.fromEntries([...pairs].map(([key, values]) => [key, typedValue(key, values, schema, plain)]));
}

export function promptArguments(pairs: Pairs, { name, arguments: declared = [] }: Prompt): Record<string, string> {
  const properties = Object.fromEntries(declared.map((argument) => [argument.name, { type: 'string' }]));
  const values = typedArguments(pairs, { type: 'object', properties });
  const missing = declared.filter((argument) => argument.required && !pairs.has(argument.name));
  if (missing.length > 0)
    throw new UsageError(`"${name}" needs ${missing.map((each) => `${each.name}=...`).join(' ')}`);
  return values as Record<string, string>;
}
