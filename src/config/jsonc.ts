// JSON with comments and trailing commas.
import { isDeepStrictEqual } from 'node:util';
import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { UsageError } from '../platform/errors.js';
import { Ambiguous } from './document.js';

const CAUSES: Record<string, string> = {
  InvalidSymbol: 'unexpected text; names and strings take plain double quotes, and punctuation must be ASCII',
  InvalidEscapeCharacter: 'invalid escape; write each backslash as \\\\',
  EndOfFileExpected: 'text follows the closing brace',
};

function located(text: string, path: string, offset: number, cause: string): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  const [line, column] = [lines.length, (lines.at(-1) ?? '').length + 1];
  return `${path}:${line}:${column}: ${cause} (line ${line}, column ${column}).`;
}

/** Undefined for a text of nothing but comments and space. */
export function syntaxTree(text: string, path: string): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return tree;
  const code = printParseErrorCode(first.error);
  const cause = CAUSES[code] ?? code.replace(/\B[A-Z]/g, ' $&').toLowerCase();
  throw new UsageError(located(text, path, first.offset, `invalid JSON: ${cause}`));
}

function dataOf(node: Node, text: string, path: string): unknown {
  const children = node.children ?? [];
  if (node.type === 'array') return children.map((child) => dataOf(child, text, path));
  if (node.type === 'number') {
    // A version such as 1.10, or a long id, must reach the server as it was written.
    const written = text.slice(node.offset, node.offset + node.length);
    return String(node.value) === written ? node.value : written;
  }
  if (node.type !== 'object') return node.value;
  const members = new Map<string, unknown>();
  for (const property of children) {
    const [{ value: key, offset }, child] = property.children as [Node, Node];
    const value = dataOf(child, text, path);
    if (!members.has(key)) members.set(key, value);
    else if (!(members.get(key) instanceof Ambiguous) && !isDeepStrictEqual(members.get(key), value)) {
      members.set(key, new Ambiguous(located(text, path, offset, `duplicate key "${key}"; keep one of the two`)));
    }
  }
  return Object.fromEntries(members);
}

export function parseJsonc(text: string, path: string): unknown {
  try {
    const tree = syntaxTree(text, path);
    return tree ? dataOf(tree, text, path) : {};
  } catch (error) {
    throw error instanceof RangeError ? new UsageError(`${path} is nested too deeply to be a config file.`) : error;
  }
}
