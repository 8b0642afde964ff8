// Matches URIs against RFC 6570 templates in time linear in the URI's length.
// Regular expressions and the matching libraries backtrack: `{a}-{b}-{c}` on a long run of dashes takes cubic time.

export type Variables = Record<string, string | string[]>;

interface Expression {
  operator: string;
  variables: { name: string; explode: boolean }[];
  /** Characters that the expression's text cannot hold. */
  stops: string;
}
type Part = string | Expression;

const isNamed = ({ operator }: Expression): boolean => operator === '?' || operator === '&' || operator === ';';
/** An expression that starts with its operator may be left out altogether. */
const prefixOf = ({ operator }: Expression): string => (operator === '+' ? '' : operator);

function parseExpression(text: string, template: string): Expression {
  const [, operator = '', list] = /^([+#./;?&]?)(.*)$/s.exec(text) as string[];
  const variables = (list as string).split(',').map((item) => {
    const [, name, modifier] = /^\s*([\p{L}\p{N}_.%-]+)(\*|:\d+)?\s*$/u.exec(item) ?? [];
    if (!name) throw new TypeError(`"{${text}}" in the URI template ${template} is not a valid expression.`);
    return { name, explode: modifier === '*' };
  });
  const spansSegments = operator === '+' || (operator === '/' && (variables.length > 1 || variables[0]?.explode));
  let stops = '/?#';
  if (operator === '#') stops = '';
  else if (operator === '?' || operator === '&') stops = '#';
  else if (spansSegments)
    stops = [...'?#'].filter((mark) => operator === '/' || template.includes(`{${mark}`)).join('');
  return { operator, variables, stops };
}

function parse(template: string): Part[] {
  const parts: Part[] = [];
  for (const [index, text] of template.split(/\{([^{}]*)\}/).entries()) {
    const previous = parts.at(-1);
    if (index % 2 === 0) {
      if (/[{}]/.test(text)) throw new TypeError(`The URI template ${template} has an unmatched brace.`);
      if (text) parts.push(text);
      continue;
    }
    const expression = parseExpression(text, template);
    const continues = typeof previous === 'object' && isNamed(previous) && /[&;]/.test(expression.operator);
    if (continues && previous.stops === expression.stops) previous.variables.push(...expression.variables);
    else {
      // In `{id}{.type}`, the dot belongs to the second expression.
      if (typeof previous === 'object' && /[.;&]/.test(expression.operator)) previous.stops += expression.operator;
      parts.push(expression);
    }
  }
  return parts;
}

/** For each position, where `part` ends if it starts there and the rest matches too; -1 if it cannot. Greedy. */
function endsOf(part: Part, uri: string, next: Int32Array): Int32Array {
  const ends = new Int32Array(uri.length + 1).fill(-1);
  const prefix = typeof part === 'string' ? '' : prefixOf(part);
  // The farthest good end of a run of allowed characters that starts one position later.
  let farthest = -1;
  for (let at = uri.length; at >= 0; at--) {
    if (typeof part === 'string') {
      if ((next[at + part.length] ?? -1) >= 0 && uri.startsWith(part, at)) ends[at] = at + part.length;
      continue;
    }
    const allowed = at < uri.length && !part.stops.includes(uri[at] as string);
    const emptyEnd = (next[at] as number) >= 0 ? at : -1;
    if (!prefix) ends[at] = allowed ? farthest : -1;
    else ends[at] = uri[at] === prefix && farthest >= 0 ? farthest : emptyEnd;
    if (!allowed || farthest < 0) farthest = emptyEnd;
  }
  return ends;
}

/** A lone `%` is taken as it stands, since people type URIs unencoded. */
export const decodeEscapes = (text: string): string =>
  text.replace(/(?:%[0-9a-f]{2})+/gi, (escapes) => Buffer.from(escapes.replaceAll('%', ''), 'hex').toString());

function readVariables(expression: Expression, text: string, found: Variables): void {
  const { operator, variables } = expression;
  const body = text.slice(prefixOf(expression).length);
  if (isNamed(expression)) {
    const pairs = new URLSearchParams(operator === ';' ? body.replaceAll(';', '&') : body);
    for (const { name, explode } of variables) {
      if (pairs.has(name)) found[name] = explode ? pairs.getAll(name) : (pairs.get(name) as string);
    }
    return;
  }
  const separator = operator === '/' || operator === '.' ? operator : ',';
  const pieces = body.split(separator);
  for (const [index, { name, explode }] of variables.entries()) {
    const own = pieces.slice(index, index === variables.length - 1 ? undefined : index + 1);
    if (own.length > 0)
      found[name] = explode && own.length > 1 ? own.map(decodeEscapes) : decodeEscapes(own.join(separator));
  }
}

export class UriTemplate {
  readonly #text: string;
  readonly #parts: Part[];

  /** Throws a `TypeError` for a malformed template. */
  constructor(template: string) {
    this.#text = template;
    this.#parts = parse(template);
  }

  get variableNames(): string[] {
    return this.#parts.flatMap((part) => (typeof part === 'string' ? [] : part.variables.map(({ name }) => name)));
  }

  /** The decoded variables, or null if the URI does not fit. Query parameters are optional and in any order. */
  match(uri: string): Variables | null {
    const [first] = this.#parts;
    if (typeof first === 'string' && !uri.startsWith(first)) return null;
    let ends: Int32Array = new Int32Array(uri.length + 1).fill(-1).fill(uri.length, uri.length);
    const table: Int32Array[] = [];
    for (const part of this.#parts.toReversed()) {
      ends = endsOf(part, uri, ends);
      table.unshift(ends);
    }
    if (ends[0] === -1) return null;

    const found: Variables = {};
    let at = 0;
    for (const [index, part] of this.#parts.entries()) {
      const end = table[index]?.[at] as number;
      if (typeof part !== 'string' && end > at) readVariables(part, uri.slice(at, end), found);
      at = end;
    }
    return found;
  }

  toString(): string {
    return this.#text;
  }
}
