// Models and command lines often give `"5"` for 5, or an object as JSON text. This undoes that, guided by the schema.
import { isObject, type JsonObject, parseJson } from '../platform/json.js';
import { lookUp } from '../protocol/schema-reference.js';
import type { JsonSchema } from '../protocol/types.js';

/** Sets of JSON types, as bits. */
const TYPES = { string: 1, integer: 2, number: 6, boolean: 8, null: 16, object: 32, array: 64 };
const FRACTION = TYPES.number & ~TYPES.integer;
const ANY = 127;

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const own = (object: unknown, key: string): unknown =>
  typeof object === 'object' && object !== null && Object.hasOwn(object, key) ? (object as JsonObject)[key] : undefined;

function typeOf(value: unknown): number {
  if (value === null) return TYPES.null;
  if (Array.isArray(value)) return TYPES.array;
  if (typeof value === 'bigint' || Number.isInteger(value)) return TYPES.integer;
  return typeof value === 'number' ? FRACTION : TYPES[typeof value as 'string' | 'boolean' | 'object'];
}

const union = (sets: number[]): number => sets.reduce((all, set) => all | set, 0);
const significantDigits = (numeral: string): string =>
  /[1-9](\d*[1-9])?/.exec(numeral.replace(/\.|e.*/gi, ''))?.[0] ?? '';

/** What the text says as JSON, or undefined if it is not JSON or a number would lose digits. */
function readExactly(text: string): unknown {
  try {
    const value = parseJson(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
    return typeof value === 'number' && significantDigits(text) !== significantDigits(String(value))
      ? undefined
      : value;
  } catch {
    return undefined;
  }
}

/** The part of a schema that applies directly to one property or item. */
function ownMember(schema: JsonObject, key: string | number): unknown {
  if (typeof key === 'number') {
    if (Array.isArray(schema.items)) return schema.items[key] ?? schema.additionalItems;
    return listOf(schema.prefixItems)[key] ?? schema.items;
  }
  const patterns = isObject(schema.patternProperties) ? Object.entries(schema.patternProperties) : [];
  return (
    own(schema.properties, key) ??
    patterns.find(([pattern]) => new RegExp(pattern, 'u').test(key))?.[1] ??
    schema.additionalProperties
  );
}

class Coercion {
  readonly #root: JsonSchema;
  readonly #types = new Map<JsonObject, number>();

  constructor(root: JsonSchema) {
    this.#root = root;
  }

  convert(schema: unknown, value: unknown): unknown {
    if (typeof value === 'string') {
      const allowed = this.#typesOf(schema);
      const read = allowed & TYPES.string ? undefined : readExactly(value);
      return read !== undefined && allowed & typeOf(read) ? this.convert(schema, read) : value;
    }
    if (!isObject(schema)) return value;
    if (Array.isArray(value)) return value.map((item, at) => this.convert(this.#member(schema, value, at), item));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, this.convert(this.#member(schema, value, key), item)]),
    );
  }

  #referenced({ $ref }: JsonObject): unknown {
    return typeof $ref === 'string' ? lookUp(this.#root, $ref) : undefined;
  }

  #typesOf(schema: unknown): number {
    if (!isObject(schema)) return schema === false ? 0 : ANY;
    const known = this.#types.get(schema);
    if (known !== undefined) return known;
    // Stands while the schema is being read, so that a cycle of references ends.
    this.#types.set(schema, ANY);
    let types = ANY;
    if (schema.type) types &= union([schema.type].flat().map((name) => (own(TYPES, String(name)) as number) ?? ANY));
    if (schema.nullable === true) types |= TYPES.null;
    if (Array.isArray(schema.enum)) types &= union(schema.enum.map(typeOf));
    if (schema.const !== undefined) types &= typeOf(schema.const);
    for (const part of [this.#referenced(schema), ...listOf(schema.allOf)]) types &= this.#typesOf(part);
    for (const branches of [schema.anyOf, schema.oneOf]) {
      if (Array.isArray(branches)) types &= union(branches.map((branch) => this.#typesOf(branch)));
    }
    this.#types.set(schema, types);
    return types;
  }

  /** False if the value's type, a missing property or a discriminator rules this branch of a union out. */
  #mayMatch(branch: unknown, value: object): boolean {
    if (!(this.#typesOf(branch) & typeOf(value))) return false;
    return [branch, isObject(branch) && this.#referenced(branch)].filter(isObject).every(
      ({ required, properties }) =>
        listOf(required).every((key) => String(key) in value) &&
        Object.entries(isObject(properties) ? properties : {}).every(([key, property]) => {
          const choices = own(property, 'enum') ?? [own(property, 'const')].filter((only) => only !== undefined);
          const given = own(value, key);
          if (typeof given !== 'string' || listOf(choices).length === 0) return true;
          return listOf(choices).some((choice) => String(choice) === given);
        }),
    );
  }

  /** A schema for `container[key]`, gathered through references and combinators. */
  #member(schema: unknown, container: object, key: string | number, seen = new Map<unknown, unknown>()): unknown {
    if (!isObject(schema)) return undefined;
    if (seen.has(schema)) return seen.get(schema);
    seen.set(schema, undefined);
    const inner = (part: unknown): unknown => this.#member(part, container, key, seen);
    const parts = [ownMember(schema, key), inner(this.#referenced(schema)), ...listOf(schema.allOf).map(inner)];
    for (const branches of [schema.anyOf, schema.oneOf]) {
      const possible = listOf(branches).filter((branch) => this.#mayMatch(branch, container));
      if (possible.length > 0) parts.push({ anyOf: possible.map(inner) });
    }
    const allOf = parts.filter((part) => part !== undefined);
    const member = allOf.length > 1 ? { allOf } : allOf[0];
    seen.set(schema, member);
    return member;
  }
}

/**
 * A copy of `args` with strings converted, but only where the schema rules out a string and nothing is lost.
 * Integers past 2^53 become `bigint`. Whatever cannot be converted is left for validation to report.
 */
export function coerceArguments(schema: JsonSchema, args: JsonObject): JsonObject {
  try {
    return new Coercion(schema).convert(schema, args) as JsonObject;
  } catch {
    // A malformed pattern: the schema says nothing reliable.
    return args;
  }
}
