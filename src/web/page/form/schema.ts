// Reads a JSON Schema as far as a form needs it. Whatever has no better control is edited as JSON.
import { isObject, type JsonObject, stringifyJson } from '../../../platform/json.js';
import type { JsonSchema } from '../../../protocol/types.js';
import { text } from '../words.js';

/** A schema may refer to itself, so following it has to end somewhere. */
const MAX_STEPS = 64;
const MAX_STARTING_VALUES = 200;

export type Choice = { value: unknown; label: string };

export type Shape = { schema: JsonSchema; nullable: boolean } & (
  | { kind: 'string' | 'number' | 'integer' | 'json' }
  | { kind: 'choice'; choices: Choice[] }
  | { kind: 'array'; items: unknown }
  | { kind: 'object'; properties: [string, unknown][]; required: unknown[] }
  | { kind: 'union'; variants: JsonSchema[] }
);

const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const record = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const own = (value: unknown, key: string): unknown =>
  typeof value === 'object' && value !== null && Object.hasOwn(value, key) ? (value as JsonObject)[key] : undefined;
export const same = (a: unknown, b: unknown): boolean => stringifyJson(a) === stringifyJson(b);
export const shown = (value: unknown): string => (typeof value === 'string' && value ? value : stringifyJson(value));

function merge(a: JsonSchema, b: JsonSchema): JsonSchema {
  const both: JsonSchema = { ...a, ...b, required: [...list(a.required), ...list(b.required)] };
  if (a.properties && b.properties) both.properties = { ...record(a.properties), ...record(b.properties) };
  return both;
}

function target(reference: string, root: JsonSchema): unknown {
  if (!/^#(\/|$)/.test(reference)) return undefined;
  const steps = reference.split('/').slice(1);
  return steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~')).reduce(own, root);
}

/** With `$ref` and `allOf` folded in. */
function flatten(given: unknown, root: JsonSchema, budget: { steps: number }): JsonSchema {
  const { $ref, allOf, ...schema } = record(given);
  if (budget.steps-- <= 0) return schema;
  const bases = [...(typeof $ref === 'string' ? [target($ref, root)] : []), ...list(allOf)];
  return [...bases.map((base) => flatten(base, root, budget)), schema].reduce(merge);
}

function choicesOf(schema: JsonSchema): Choice[] | undefined {
  if ('const' in schema) return [{ value: schema.const, label: text(schema.title) || shown(schema.const) }];
  if (!Array.isArray(schema.enum)) return undefined;
  // Among other types, "1" and "null" need their quotes.
  const label = schema.enum.every((value) => typeof value === 'string' || value === null) ? shown : stringifyJson;
  return schema.enum.map((value, index) => ({ value, label: text(list(schema.enumNames)[index]) || label(value) }));
}

export function shapeOf(given: unknown, root: JsonSchema, budget = { steps: MAX_STEPS }): Shape {
  const { anyOf, oneOf, ...schema } = flatten(given, root, budget);
  const options = list(anyOf ?? oneOf).map((option) => flatten(option, root, budget));
  const types = [schema.type ?? []].flat();
  const nullable = types.includes('null') || options.some(({ type }) => type === 'null');
  const variants = options.filter(({ type }) => type !== 'null');
  const about = { schema, nullable };

  if (variants.length > 0 && variants.every(choicesOf)) {
    return { ...about, kind: 'choice', choices: variants.flatMap((variant) => choicesOf(variant) ?? []) };
  }
  if (variants.length > 1) return { ...about, kind: 'union', variants: variants.map((each) => merge(schema, each)) };
  if (variants[0] && budget.steps > 0) return { ...shapeOf(merge(variants[0], schema), root, budget), nullable };
  const choices = choicesOf(schema);
  if (choices) return { ...about, kind: 'choice', choices };

  const [type = schema.properties ? 'object' : undefined, ...more] = types.filter((each) => each !== 'null');
  if (more.length > 0) {
    return { ...about, kind: 'union', variants: [type, ...more].map((each) => ({ ...schema, type: each })) };
  }
  if (type === 'string' || type === 'number' || type === 'integer') return { ...about, kind: type };
  if (type === 'boolean') {
    return { ...about, kind: 'choice', choices: [true, false].map((value) => ({ value, label: String(value) })) };
  }
  if (type === 'array' && !Array.isArray(schema.items) && !schema.prefixItems) {
    return { ...about, kind: 'array', items: schema.items };
  }
  const properties = Object.entries(record(schema.properties));
  if (type !== 'object' || properties.length === 0) return { ...about, kind: 'json' };
  return { ...about, kind: 'object', properties, required: list(schema.required) };
}

/** Whether the shape's own control can show the value. */
export function fits(shape: Shape, value: unknown): boolean {
  if (value === undefined || shape.kind === 'json' || shape.kind === 'union') return true;
  if (shape.kind === 'choice') return shape.choices.some((choice) => same(choice.value, value));
  if (shape.kind === 'array') return Array.isArray(value);
  if (shape.kind === 'object') return isObject(value);
  return shape.kind === 'string' ? typeof value === 'string' : typeof value === 'number' || typeof value === 'bigint';
}

/** What a field that must be present holds at first. Optional ones stay absent, unless `allDefaults` is set. */
export function blank(
  shape: Shape,
  root: JsonSchema,
  allDefaults = false,
  budget = { left: MAX_STARTING_VALUES },
): unknown {
  if (shape.schema.default !== undefined) return shape.schema.default;
  if (shape.kind === 'choice' && shape.choices.length === 1) return shape.choices[0]?.value;
  if (shape.kind === 'array') return [];
  if (shape.kind !== 'object' || budget.left-- <= 0) return undefined;
  const entries = shape.properties.map(([name, schema]) => {
    const field = shapeOf(schema, root);
    if (shape.required.includes(name)) return [name, blank(field, root, allDefaults, budget)];
    return [name, allDefaults ? field.schema.default : undefined];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export const startingValue = (schema: JsonSchema, allDefaults = false): JsonObject =>
  record(blank(shapeOf(schema, schema), schema, allDefaults));

/** Such as `integer, 1–10`. */
export function typeHint({ kind, schema }: Shape): string {
  const [least, most] = [text(schema.minimum), text(schema.maximum)].map((bound) =>
    // Some libraries give every integer these bounds.
    Math.abs(Number(bound)) === Number.MAX_SAFE_INTEGER ? '' : bound,
  );
  const range = least && most ? `${least} – ${most}` : least ? `≥ ${least}` : most && `≤ ${most}`;
  const type = [schema.type ?? (kind === 'json' ? 'JSON' : '')].flat().map(text).join(' | ');
  return [type, text(schema.format), range].filter(Boolean).join(', ');
}
