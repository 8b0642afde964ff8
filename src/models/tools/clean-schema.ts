// A copy of a tool's schema that a provider accepts. It may allow more than the original, which has the last word.
import { isObject, stringifyJson } from '../../platform/json.js';
import { lookUp } from '../../protocol/schema-reference.js';
import type { JsonSchema } from '../../protocol/types.js';
import { aliasFor } from './aliases.js';
import {
  addNote,
  allOf,
  anyOf,
  flattenChoices,
  mayBe,
  PLAIN_KEYWORDS,
  requiredOf,
  TYPE_SPELLINGS,
  TYPES,
} from './keywords.js';
import type { Fault, FaultKind, ToolRules } from './rules.js';

export interface CleanSchema {
  /** Absent if the original allows no object, so that no arguments could ever match it. */
  schema?: JsonSchema;
  /** The alias of each property key that the provider refuses. */
  keyAliases: Map<string, string>;
  faults: Fault[];
}

const MAX_DEPTH = 32;
/** About how many characters expanded references may add. Past that, they are followed less deeply. */
const EXPANSION_BUDGET = 40_000;
const REFERENCE_DEPTHS = [12, 6, 4, 3, 2, 1];
const NODE_COST = 30;
const LOOKAROUND = /\(\?<?[=!]/;

class Cleaner {
  readonly keyAliases = new Map<string, string>();
  readonly faults: Fault[] = [];
  budget = EXPANSION_BUDGET;
  readonly #root: JsonSchema;
  readonly #rules: ToolRules;
  readonly #maxReferences: number;
  /** The references being expanded. */
  readonly #open: unknown[] = [];

  constructor(root: JsonSchema, rules: ToolRules, maxReferences: number) {
    this.#root = root;
    this.#rules = rules;
    this.#maxReferences = maxReferences;
  }

  #fault(kind: FaultKind, path: string, problem: string): void {
    this.faults.push({ kind, problem: `${path ? `parameter ${path.slice(1)}` : 'the input schema'} ${problem}` });
  }

  #supports(keyword: string): boolean {
    return this.#rules.only?.includes(keyword) ?? !this.#rules.unsupported?.includes(keyword);
  }

  clean(source: unknown, path: string, depth: number): JsonSchema {
    if (this.#open.length > 0) this.budget -= NODE_COST;
    if (!isObject(source)) {
      if (typeof source !== 'boolean') this.#fault('malformed', path, 'is not a schema');
      return {};
    }
    if (depth > MAX_DEPTH) return {};
    const own: JsonSchema = {};
    this.#copyType(source, own, path);
    this.#copyPlainKeywords(source, own, path);
    if (mayBe(own, 'object')) this.#copyObjectKeywords(source, own, path, depth);
    if (mayBe(own, 'array')) this.#copyItems(source, own, path, depth);
    const choices = this.#list(source, source.anyOf == null ? 'oneOf' : 'anyOf', path, depth);
    if (choices.length > 0) own.anyOf = choices;

    const parts = this.#list(source, 'allOf', path, depth);
    if (typeof source.$ref === 'string') parts.push(this.#expand(source.$ref, path, depth));
    const schema = parts.length > 0 ? allOf([...parts, own]) : own;
    if (schema.type && mayBe(schema, 'array') && !schema.items) {
      this.#fault('no-items', path, 'is an array without "items"');
      schema.items = {};
    }
    return schema;
  }

  #list(source: JsonSchema, keyword: string, path: string, depth: number): JsonSchema[] {
    const list = source[keyword];
    if (Array.isArray(list) && list.length > 0) return list.map((item) => this.clean(item, path, depth + 1));
    if (list !== undefined) this.#fault('malformed', path, `has "${keyword}" that is not a list of schemas`);
    return [];
  }

  #expand(reference: string, path: string, depth: number): JsonSchema {
    const target = lookUp(this.#root, reference);
    if (!isObject(target)) {
      if (target === undefined) this.#fault('reference', path, `refers to ${reference}, which it does not contain`);
      return {};
    }
    const recursive = target === this.#root || this.#open.includes(target);
    if (recursive || this.#open.length >= this.#maxReferences || this.budget < 0) {
      const stub: JsonSchema = {};
      this.#copyType(target, stub, path);
      if (stub.type && mayBe(stub, 'array')) stub.items = {};
      if (recursive) addNote(stub, 'Nested: same shape as the value that contains it');
      return stub;
    }
    this.#open.push(target);
    const expanded = this.clean(target, path, depth + 1);
    this.#open.pop();
    return expanded;
  }

  #copyType(source: JsonSchema, schema: JsonSchema, path: string): void {
    if (source.type === undefined) return;
    if (TYPES.has(source.type as string) && source.nullable !== true) {
      schema.type = source.type;
      return;
    }
    const written = [source.type].flat();
    const types = new Set(
      written.map((type) => {
        const lower = typeof type === 'string' ? type.toLowerCase() : '';
        return TYPE_SPELLINGS.get(lower) ?? lower;
      }),
    );
    if (written.length === 0 || written.some((type) => !TYPES.has(type as string))) {
      this.#fault('malformed', path, `has the unknown type ${stringifyJson(source.type)}`);
    }
    if (types.size === 0 || [...types].some((type) => !TYPES.has(type))) return;
    if (source.nullable === true) types.add('null');
    schema.type = types.size === 1 ? [...types][0] : [...types];
  }

  #copyPlainKeywords(source: JsonSchema, schema: JsonSchema, path: string): void {
    const notes: string[] = [];
    for (const keyword in source) {
      const isValid = PLAIN_KEYWORDS.get(keyword);
      const value = source[keyword];
      if (!isValid || value === undefined) continue;
      if (this.#open.length > 0) this.budget -= stringifyJson(value).length;
      if (!isValid(value)) {
        const old = keyword.startsWith('exclusive') && typeof value === 'boolean';
        this.#fault(old ? 'old-dialect' : 'malformed', path, `has ${stringifyJson(value)} as its "${keyword}"`);
      } else if (keyword === 'pattern' && LOOKAROUND.test(value as string) && this.#refuses('lookaround')) {
        this.#fault('lookaround', path, 'has a pattern that looks ahead or behind');
        notes.push(`pattern: ${value}`);
      } else if (this.#supports(keyword)) schema[keyword] = value;
      else if (keyword === 'const') schema.enum = [value];
      // The model still learns of a constraint that its provider cannot take.
      else if (keyword !== 'title') notes.push(`${keyword}: ${stringifyJson(value)}`);
    }
    if (notes.length > 0) addNote(schema, notes.join(', '));
  }

  #refuses(kind: FaultKind): boolean {
    return this.#rules.refuses.includes(kind);
  }

  #key(key: string): string {
    if (this.#rules.propertyKey?.test(key) ?? true) return key;
    const alias = this.keyAliases.get(key) ?? aliasFor(key, (taken) => stringifyJson(this.#root).includes(taken));
    this.keyAliases.set(key, alias);
    return alias;
  }

  #copyObjectKeywords(source: JsonSchema, schema: JsonSchema, path: string, depth: number): void {
    const { properties, required, additionalProperties, patternProperties } = source;
    const names = Array.isArray(required) ? required.filter((key) => typeof key === 'string') : [];
    if (typeof required === 'boolean') this.#fault('old-dialect', path, `has ${required} as its "required"`);
    else if (required !== undefined && (!Array.isArray(required) || new Set(names).size < required.length)) {
      this.#fault('malformed', path, 'has "required" that is not a list of distinct names');
    }

    if (isObject(properties)) {
      const entries = Object.entries(properties).filter(([, property]) => property !== false);
      schema.properties = Object.fromEntries(
        entries.map(([key, property]) => {
          const cleaned = this.clean(property, `${path}.${key}`, depth + 1);
          const alias = this.#key(key);
          if (alias === key) return [key, cleaned];
          this.#fault('key', `${path}.${key}`, 'has a name that is too long or has unusual characters');
          addNote(cleaned, `Stands for ${stringifyJson(key)}`);
          return [alias, cleaned];
        }),
      );
    } else if (properties !== undefined) this.#fault('malformed', path, 'has "properties" that is not an object');
    if (names.length > 0) schema.required = [...new Set(names)].map((key) => this.#key(key));
    if (names.length > 0 && this.#rules.declareRequired) {
      const declared = Object.entries(schema.properties ?? {});
      schema.properties = Object.fromEntries([...requiredOf(schema).map((key) => [key, {}]), ...declared]);
    }

    if (isObject(source.propertyNames) && this.#supports('propertyNames')) {
      schema.propertyNames = this.clean(source.propertyNames, path, depth + 1);
    }
    if (!this.#supports('additionalProperties')) return;
    const others = isObject(patternProperties) ? Object.values(patternProperties) : [];
    if (isObject(additionalProperties)) others.push(additionalProperties);
    if (others.length > 0) {
      schema.additionalProperties = anyOf(others.map((other) => this.clean(other, `${path}.*`, depth + 1)));
    } else if (typeof additionalProperties === 'boolean') schema.additionalProperties = additionalProperties;
  }

  /** Providers disagree on tuples, so one becomes a list of any of its members, with the order in words. */
  #copyItems(source: JsonSchema, schema: JsonSchema, path: string, depth: number): void {
    const { items, prefixItems } = source;
    if (Array.isArray(items)) this.#fault('old-dialect', path, 'has a list as its "items"');
    const tuple = Array.isArray(items) ? items : prefixItems;
    const rest = Array.isArray(items) ? source.additionalItems : items;
    const clean = (item: unknown): JsonSchema => this.clean(item, `${path}[]`, depth + 1);
    if (Array.isArray(tuple) && tuple.length > 0) {
      const members = tuple.map(clean);
      addNote(schema, `In this order: ${members.map((member) => member.type ?? 'any').join(', ')}`);
      const closed = rest === false || source.maxItems === tuple.length;
      schema.items = anyOf(closed ? members : [...members, clean(rest ?? true)]);
    } else if (rest !== undefined) schema.items = clean(rest);
  }
}

export function cleanSchema(original: unknown, rules: ToolRules): CleanSchema {
  const root = isObject(original) ? original : {};
  let cleaner!: Cleaner;
  let cleaned!: JsonSchema;
  for (const maxReferences of REFERENCE_DEPTHS) {
    cleaner = new Cleaner(root, rules, maxReferences);
    cleaned = cleaner.clean(root, '', 0);
    if (cleaner.budget >= 0) break;
  }

  const { faults, keyAliases } = cleaner;
  if (root.type !== 'object') faults.push({ kind: 'root-type', problem: 'the input schema lacks "type": "object"' });
  for (const keyword of ['anyOf', 'oneOf', 'allOf']) {
    if (!(keyword in root)) continue;
    faults.push({ kind: 'root-combinator', problem: `the input schema has "${keyword}" at its root` });
  }
  const { enum: _enum, const: _const, items: _items, ...flat } = flattenChoices(cleaned);
  if (!mayBe(flat, 'object')) return { faults, keyAliases };
  return { schema: { ...flat, type: 'object', properties: flat.properties ?? {} }, faults, keyAliases };
}
