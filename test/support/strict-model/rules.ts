// Rules that several providers share. Nothing here comes from the adapters, so that a mistake in them shows.
import { parseJson, stringifyJson } from '../../../src/platform/json.js';

export class Refused extends Error {
  status: number;

  constructor(message: string, status = 400) {
    super(message);
    this.status = status;
  }
}

export function need(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Refused(message);
}

export const isPlainObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
export const seen = (role, fields = {}) => ({ role, text: '', images: [], calls: [], ...fields });
export const sse = (data, event?) => `${event ? `event: ${event}\n` : ''}data: ${stringifyJson(data)}\n\n`;

/** Text in a few pieces, as a model streams it. */
export function pieces(text = '') {
  const characters = [...text];
  const size = Math.max(4, Math.ceil(characters.length / 12));
  return Array.from({ length: Math.ceil(characters.length / size) }, (_, at) =>
    characters.slice(at * size, (at + 1) * size).join(''),
  );
}

export function argumentsIn(json) {
  let parsed;
  try {
    parsed = parseJson(json);
  } catch {}
  need(isPlainObject(parsed), 'The "function.arguments" parameter of the code model must be in JSON format.');
  return parsed;
}

export function imageData(url) {
  const match = /^data:image\/(?:png|jpeg|gif|webp);base64,(.+)$/.exec(url);
  need(match, 'Unsupported image format');
  return match[1];
}

export function checkNames(names, pattern, most, where) {
  need(names.length > 0, "Invalid 'tools': empty array. Expected an array with minimum length 1");
  need(names.length <= most, `Invalid 'tools': array too long. Expected an array with maximum length ${most}`);
  for (const [at, name] of names.entries()) {
    need(pattern.test(name ?? ''), `Invalid '${where(at)}': string does not match pattern ${pattern}`);
  }
  need(new Set(names).size === names.length, 'Tool names must be unique');
}

/** Calls `visit` with the schema and every schema inside it. */
export function eachSchema(schema, visit) {
  if (!isPlainObject(schema)) return;
  visit(schema);
  for (const keyword of ['properties', 'patternProperties', '$defs', 'definitions']) {
    if (isPlainObject(schema[keyword])) for (const inner of Object.values(schema[keyword])) eachSchema(inner, visit);
  }
  for (const keyword of ['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf', 'not']) {
    for (const inner of [schema[keyword]].flat()) eachSchema(inner, visit);
  }
}

const SIMPLE_TYPES = ['array', 'boolean', 'integer', 'null', 'number', 'object', 'string'];
const isSchema = (value) => isPlainObject(value) || typeof value === 'boolean';
const isNumeric = (value) => ['number', 'bigint'].includes(typeof value);
const isSchemaList = (value) => Array.isArray(value) && value.length > 0 && value.every(isSchema);
const META_SCHEMA = {
  type: (value) => [value].flat().length > 0 && [value].flat().every((type) => SIMPLE_TYPES.includes(type)),
  properties: (value) => isPlainObject(value) && Object.values(value).every(isSchema),
  required: (value) =>
    Array.isArray(value) && value.every((key) => typeof key === 'string') && new Set(value).size === value.length,
  enum: Array.isArray,
  examples: Array.isArray,
  description: (value) => typeof value === 'string',
  pattern: (value) => typeof value === 'string',
  additionalProperties: isSchema,
  anyOf: isSchemaList,
  oneOf: isSchemaList,
  allOf: isSchemaList,
  minimum: isNumeric,
  maximum: isNumeric,
  minLength: (value) => isNumeric(value) && value >= 0,
  maxItems: (value) => isNumeric(value) && value >= 0,
};
const ONLY_2020 = { items: isSchema, exclusiveMinimum: isNumeric, exclusiveMaximum: isNumeric };

export function checkWellFormed(root, where, { draft2020 = false } = {}) {
  need(root?.type === 'object', `${where}: schema must be a JSON Schema of 'type: "object"'`);
  eachSchema(root, (schema) => {
    for (const [keyword, isValid] of Object.entries({ ...META_SCHEMA, ...(draft2020 && ONLY_2020) })) {
      need(!(keyword in schema) || isValid(schema[keyword]), `${where}: JSON schema is invalid at '${keyword}'`);
    }
  });
}

export function checkNoRootCombinator(root, where) {
  need(!root.anyOf && !root.oneOf && !root.allOf, `${where}: does not support oneOf, allOf, or anyOf at the top level`);
}

export function checkArraysHaveItems(root, where) {
  eachSchema(root, (schema) => {
    need(![schema.type].flat().includes('array') || schema.items, `${where}: array schema missing items`);
  });
}

/** Each call is answered once, straight after the message that made it. */
export function checkPairing(messages, idPattern) {
  const used = new Set();
  let waiting = new Set();
  for (const message of [...messages, seen('user')]) {
    if (message.role === 'tool') {
      need(waiting.delete(message.callId), `A tool result must answer a preceding tool call: ${message.callId}`);
      continue;
    }
    need(waiting.size === 0, `insufficient tool messages following tool_calls message: ${[...waiting]}`);
    waiting = new Set(message.calls.map((call) => call.id));
    for (const { id } of message.calls) {
      need(idPattern.test(id ?? ''), `Invalid tool call id: ${id}`);
      need(!used.has(id), `Tool call ids must be unique: ${id}`);
      used.add(id);
    }
  }
}
