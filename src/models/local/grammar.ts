// Turns tools' JSON Schemas into llama.cpp grammars (GBNF), so that a model can only write well-formed calls.
// Patterns and bounds are left out, since they blow grammars up; the agent validates arguments in full.
import { isObject, type JsonObject, stringifyJson } from '../../platform/json.js';
import type { ModelTool } from '../types.js';

const JSON_RULES = String.raw`
value ::= object | array | string | number | boolean | null
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
array ::= "[" (value (", " value)*)? "]"
string ::= "\"" ([^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,39})
number ::= integer ("." [0-9]{1,20})? ([eE] [-+]? [0-9]{1,2})?
boolean ::= "true" | "false"
null ::= "null"
`;
/** Unions of unions multiply. Past this many branches in one schema, the rest are left unconstrained. */
const MAX_BRANCHES = 500;
const PRIMITIVES = new Set(['string', 'integer', 'number', 'boolean', 'null']);

/** Matches exactly the JSON of `value`. JSON's string escapes, applied to JSON text, are GBNF's too. */
const literal = (value: unknown): string => JSON.stringify(stringifyJson(value));
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const fieldsOf = (schema: JsonObject): JsonObject => (isObject(schema.properties) ? schema.properties : {});

/** A schema that asks for what both do, as far as a grammar cares. */
function merge(base: JsonObject, extra: JsonObject): JsonObject {
  const merged = { ...base, ...extra };
  if (!base.properties && !extra.properties) return merged;
  const properties = { ...fieldsOf(base), ...fieldsOf(extra) };
  return { ...merged, properties, required: [...listOf(base.required), ...listOf(extra.required)] };
}

class SchemaRules {
  readonly lines: string[] = [];
  readonly #root: JsonObject;
  readonly #prefix: string;
  readonly #named = new Map<unknown, string>();
  #count = 0;
  #branches = 0;

  constructor(root: JsonObject, prefix: string) {
    this.#root = root;
    this.#prefix = prefix;
  }

  #define(body: string, name = `${this.#prefix}-${this.#count++}`): string {
    this.lines.push(`${name} ::= ${body}`);
    return name;
  }

  #resolve(reference: unknown): unknown {
    if (typeof reference !== 'string' || !/^#(\/|$)/.test(reference)) return undefined;
    let target: unknown = this.#root;
    for (const step of reference.split('/').slice(1)) {
      target = (target as JsonObject | undefined)?.[step.replaceAll('~1', '/').replaceAll('~0', '~')];
    }
    return target;
  }

  /** Folds `$ref` and `allOf` in. Each schema counts once in `seen`, which ends loops that hold no value. */
  #flatten(schema: unknown, seen: Set<unknown>): JsonObject {
    if (!isObject(schema) || seen.has(schema)) return {};
    seen.add(schema);
    const { $ref, allOf, ...own } = schema;
    const parts = [this.#resolve($ref), ...listOf(allOf)].map((part) => this.#flatten(part, seen));
    return [...parts, own].reduce(merge);
  }

  /** The name of the rule for a member or item. It is known before its body is, so schemas may be recursive. */
  #rule(schema: unknown): string {
    const known = this.#named.get(schema);
    if (known) return known;
    const name = `${this.#prefix}-${this.#count++}`;
    this.#named.set(schema, name);
    return this.#define(this.body(schema), name);
  }

  body(schema: unknown, inherited: JsonObject = {}, seen = new Set<unknown>()): string {
    const { anyOf, oneOf, ...flat } = merge(inherited, this.#flatten(schema, seen));
    const values = 'const' in flat ? [flat.const] : listOf(flat.enum);
    if (values.length > 0) return values.map(literal).join(' | ');
    const branches = listOf(anyOf ?? oneOf);
    this.#branches += branches.length;
    if (branches.length > 0 && this.#branches <= MAX_BRANCHES) {
      return branches.map((branch) => this.body(branch, flat, new Set(seen))).join(' | ');
    }
    const types = [flat.type ?? (flat.properties ? 'object' : flat.items ? 'array' : [])].flat();
    if (types.length === 0) return 'value';
    return types.map((type) => this.#typed(type, flat)).join(' | ');
  }

  #typed(type: unknown, schema: JsonObject): string {
    if (type === 'object') return this.#object(schema);
    if (type !== 'array') return PRIMITIVES.has(type as string) ? (type as string) : 'value';
    if (!isObject(schema.items) || schema.prefixItems) return 'array';
    const item = this.#rule(schema.items);
    return `"[" (${item} (", " ${item})*)${Number(schema.minItems) > 0 ? '' : '?'} "]"`;
  }

  /** Members come in the schema's order, and optional ones may be left out. */
  #object(schema: JsonObject): string {
    const required = new Set(listOf(schema.required).map(String));
    const fields = new Map(Object.entries(fieldsOf(schema)));
    for (const key of required) if (!fields.has(key)) fields.set(key, true);
    const { additionalProperties: others } = schema;
    let first = '';
    let rest = '';
    if (others || schema.patternProperties || (others !== false && !schema.properties)) {
      const member = `string ": " ${this.#rule(others)}`;
      rest = this.#define(`(", " ${member})*`);
      first = this.#define(`(${member} ${rest})?`);
    }
    for (const [key, field] of [...fields].reverse()) {
      const member = `${literal(key)} ": " ${this.#rule(field)}`;
      const optional = !required.has(key);
      first = this.#define(`${member} ${rest}${optional ? ` | ${first || '""'}` : ''}`);
      rest = this.#define(`(", " ${member})${optional ? '?' : ''} ${rest}`);
    }
    return `"{" ${first} "}"`;
  }
}

/** A grammar for `root`, in which `call` stands for `{"name": ..., "arguments": {...}}` of any of the tools. */
export function callGrammar(root: string, tools: readonly ModelTool[]): string {
  const lines = tools.flatMap(({ name, inputSchema }, index) => {
    const rules = new SchemaRules(inputSchema, `tool${index}`);
    const args = rules.body(inputSchema, { type: 'object' });
    return [`tool${index} ::= ${literal(name)} ", \\"arguments\\": " (${args})`, ...rules.lines];
  });
  const anyTool = tools.map((_, index) => `tool${index}`).join(' | ');
  return [`root ::= ${root}`, `call ::= "{\\"name\\": " (${anyTool}) "}"`, ...lines, JSON_RULES].join('\n');
}
