// Over HTTP, some fields of a request are repeated in headers, so that proxies can route without reading the body.
import type { JsonSchema, Params } from './types.js';

const PREFIX = '=?base64?';
const SUFFIX = '?=';
const MARK = 'x-mcp-header';
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const PRINTABLE = /^[ -~]*$/;
const RECEIVABLE = /^[\t -~]*$/;
const MIRRORED_TYPES: unknown[] = ['string', 'integer', 'boolean'];
/** Keywords that hold instances, where a key named like the mark is only data. */
const DATA_KEYWORDS = new Set(['const', 'default', 'enum', 'examples', 'dependentRequired']);
/** Keywords whose keys are names rather than keywords. */
const NAMING_KEYWORDS = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);

const NAME_FIELDS = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
  ['tasks/get', 'taskId'],
  ['tasks/update', 'taskId'],
  ['tasks/cancel', 'taskId'],
]);

/** An argument that travels in a header too. */
export interface HeaderMark {
  /** The whole name, such as `Mcp-Param-Region`. */
  header: string;
  /** The keys that lead from `arguments` to the value. */
  path: string[];
}

export interface HeaderMarks {
  /** The legal marks. */
  marks: HeaderMark[];
  /** Why the first illegal mark is so. An HTTP client must hide such a tool. */
  problem?: string;
}

const isWrapped = (text: string): boolean =>
  text.length >= PREFIX.length + SUFFIX.length && text.startsWith(PREFIX) && text.endsWith(SUFFIX);

export function encodeHeaderValue(text: string): string {
  if (PRINTABLE.test(text) && text.trim() === text && !isWrapped(text)) return text;
  return PREFIX + Buffer.from(text).toString('base64') + SUFFIX;
}

/** Undefined if the header holds illegal characters or broken Base64. */
export function decodeHeaderValue(header: string): string | undefined {
  if (!isWrapped(header)) return RECEIVABLE.test(header) ? header : undefined;
  const base64 = header.slice(PREFIX.length, -SUFFIX.length);
  const text = Buffer.from(base64, 'base64').toString();
  return Buffer.from(text).toString('base64') === base64 ? text : undefined;
}

/** What `Mcp-Name` holds for this request, before encoding; undefined if it has no such header. */
export function mirroredName(method: string, params: Params): string | undefined {
  const field = NAME_FIELDS.get(method);
  const name = field && params[field];
  return typeof name === 'string' ? name : undefined;
}

/** What a mark's header holds for these arguments, before encoding; undefined if it is left out. */
export function mirroredValue(mark: HeaderMark, args: unknown): string | undefined {
  let value = args;
  for (const key of mark.path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as Record<string, unknown>)[key];
  }
  return value === undefined || typeof value === 'object' ? undefined : String(value);
}

function markProblem(schema: JsonSchema, path: string[] | undefined, earlier: HeaderMark[]): string | undefined {
  const name = schema[MARK];
  if (typeof name !== 'string' || !TOKEN.test(name)) return 'is not a legal header name';
  if (!path?.length) return 'is not on a property reached through "properties" alone';
  const types = [schema.type].flat().filter((type) => type !== 'null');
  if (types.length === 0 || !types.every((type) => MIRRORED_TYPES.includes(type))) {
    return 'is not on a string, integer or boolean';
  }
  const header = `mcp-param-${name.toLowerCase()}`;
  return earlier.some((mark) => mark.header.toLowerCase() === header) ? 'is used twice' : undefined;
}

/** The `x-mcp-header` marks of a tool's input schema. Walks all of it, so keep the outcome. */
export function headerMarks(inputSchema: unknown): HeaderMarks {
  const found: HeaderMarks = { marks: [] };
  const visit = (node: unknown, path?: string[]): void => {
    if (typeof node !== 'object' || node === null) return;
    for (const [keyword, value] of Object.entries(node)) {
      if (keyword === MARK) {
        const problem = markProblem(node as JsonSchema, path, found.marks);
        if (problem) found.problem ??= `its ${MARK} mark "${String(value)}" ${problem}`;
        else if (path) found.marks.push({ header: `Mcp-Param-${value}`, path });
      } else if (NAMING_KEYWORDS.has(keyword)) {
        const reachable = keyword === 'properties' && path;
        for (const [name, child] of Object.entries(value ?? {})) visit(child, reachable ? [...path, name] : undefined);
      } else if (!DATA_KEYWORDS.has(keyword)) visit(value);
    }
  };
  visit(inputSchema, []);
  return found;
}
