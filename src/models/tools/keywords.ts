// Reading the keywords of JSON Schema, and joining schemas.
import { stringifyJson } from '../../platform/json.js';
import type { JsonSchema } from '../../protocol/types.js';

const isText = (value: unknown): boolean => typeof value === 'string';
const isFlag = (value: unknown): boolean => typeof value === 'boolean';
const isNumber = (value: unknown): boolean => Number.isFinite(value) || typeof value === 'bigint';
const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0;

function isPattern(value: unknown): boolean {
  try {
    return typeof value === 'string' && Boolean(new RegExp(value));
  } catch {
    return false;
  }
}

/** The keywords that hold no schema, each with a test of its value. */
export const PLAIN_KEYWORDS = new Map<string, (value: unknown) => boolean>([
  ['title', isText],
  ['description', isText],
  ['format', isText],
  ['pattern', isPattern],
  ['default', () => true],
  ['const', () => true],
  ['enum', (value) => Array.isArray(value) && value.length > 0],
  ['examples', Array.isArray],
  ['deprecated', isFlag],
  ['uniqueItems', isFlag],
  ['minimum', isNumber],
  ['maximum', isNumber],
  ['exclusiveMinimum', isNumber],
  ['exclusiveMaximum', isNumber],
  ['multipleOf', (value) => isNumber(value) && (value as number) > 0],
  ['minLength', isCount],
  ['maxLength', isCount],
  ['minItems', isCount],
  ['maxItems', isCount],
  ['minProperties', isCount],
  ['maxProperties', isCount],
]);

export const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'object', 'array', 'null']);

/** What authors write by mistake, mostly from Python. */
export const TYPE_SPELLINGS = new Map([
  ['str', 'string'],
  ['int', 'integer'],
  ['float', 'number'],
  ['double', 'number'],
  ['bool', 'boolean'],
  ['dict', 'object'],
  ['list', 'array'],
]);

const propertiesOf = (schema: JsonSchema): [string, JsonSchema][] =>
  Object.entries((schema.properties ?? {}) as Record<string, JsonSchema>);
export const requiredOf = (schema: JsonSchema): string[] => (schema.required ?? []) as string[];
export const mayBe = (schema: JsonSchema, type: string): boolean =>
  schema.type === undefined || schema.type === type || (Array.isArray(schema.type) && schema.type.includes(type));

export function addNote(schema: JsonSchema, note: string): void {
  schema.description = schema.description ? `${schema.description} (${note})` : note;
}

function joinProperties(schemas: JsonSchema[], join: (versions: JsonSchema[]) => JsonSchema): JsonSchema {
  const versions = new Map<string, JsonSchema[]>();
  for (const [key, property] of schemas.flatMap(propertiesOf)) {
    if (versions.has(key)) versions.get(key)?.push(property);
    else versions.set(key, [property]);
  }
  return Object.fromEntries([...versions].map(([key, all]) => [key, all.length === 1 ? all[0] : join(all)]));
}

/** One schema for values that match all of these clean ones. Where they disagree, the last wins. */
export function allOf(schemas: JsonSchema[]): JsonSchema {
  const joined: JsonSchema = {};
  for (const schema of schemas) Object.assign(joined, schema);
  if (!mayBe(joined, 'object')) {
    delete joined.properties;
    delete joined.required;
  }
  if (joined.properties) joined.properties = joinProperties(schemas, allOf);
  if (joined.required) joined.required = [...new Set(schemas.flatMap(requiredOf))];
  return joined;
}

export function anyOf(schemas: JsonSchema[]): JsonSchema {
  const distinct = [...new Map(schemas.map((schema) => [stringifyJson(schema), schema])).values()];
  return distinct.length > 1 ? { anyOf: distinct } : (distinct[0] ?? {});
}

/** Turns a choice between objects into one object with the properties of all, and says the choices in words. */
export function flattenChoices({ anyOf: choices, ...base }: JsonSchema): JsonSchema {
  if (!choices) return base;
  const objects = (choices as JsonSchema[]).filter((choice) => mayBe(choice, 'object')).map(flattenChoices);
  const [first, ...others] = objects;
  if (!first) return { ...base, type: (choices as JsonSchema[])[0]?.type };
  if (others.length === 0) return allOf([first, base]);
  const required = requiredOf(first).filter((key) => others.every((other) => requiredOf(other).includes(key)));
  const flat = allOf([{ properties: joinProperties(objects, anyOf), ...(required.length > 0 && { required }) }, base]);
  addNote(flat, `Give one of these sets of arguments: ${objects.map(describeChoice).join('; or ')}`);
  return flat;
}

function describeChoice(choice: JsonSchema): string {
  const required = new Set(requiredOf(choice));
  const properties = new Map(propertiesOf(choice));
  const parts = [...new Set([...required, ...properties.keys()])].map((key) => {
    const property = properties.get(key) ?? {};
    const values = 'const' in property ? [property.const] : (property.enum as unknown[] | undefined);
    return `${key}${values?.length === 1 ? `=${stringifyJson(values[0])}` : ''}${required.has(key) ? '' : ' (optional)'}`;
  });
  return parts.join(', ') || 'none';
}
