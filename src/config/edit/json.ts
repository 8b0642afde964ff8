// Edits that touch only the characters of one member. jsonc-parser's own reformat their neighbours and drop comments.
import { createScanner, findNodeAtLocation, type Node } from 'jsonc-parser';
import { syntaxTree } from '../jsonc.js';

const endOf = (node: Node): number => node.offset + node.length;
const splice = (text: string, start: number, end: number, inserted = ''): string =>
  text.slice(0, start) + inserted + text.slice(end);
const lineStart = (text: string, at: number): number =>
  Math.max(text.lastIndexOf('\n', at - 1), text.lastIndexOf('\r', at - 1)) + 1;
const indentAt = (text: string, at: number): string => /^[ \t]*/.exec(text.slice(lineStart(text, at), at))?.[0] ?? '';

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

function insertMember(text: string, object: Node, key: string, value: unknown, newline: string): string {
  const last = object.children?.at(-1);
  const hasTrailingComma = last && commaAfter(text, last) !== undefined;
  const closing = endOf(object) - 1;
  const contentEnd = text.slice(0, closing).trimEnd().length;
  const breaks = (start: number): boolean => /[\r\n]/.test(text.slice(start, closing));
  let edited: string;
  if (last && !breaks(object.offset)) {
    edited = splice(
      text,
      contentEnd,
      contentEnd,
      ` ${JSON.stringify(key)}: ${JSON.stringify(value)}${hasTrailingComma ? ',' : ''}`,
    );
  } else {
    const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
    const outer = indentAt(text, object.offset);
    const indent = last && lineStart(text, last.offset) > object.offset ? indentAt(text, last.offset) : outer + unit;
    const member = `\n${JSON.stringify(key)}: ${JSON.stringify(value, undefined, unit)}`.replaceAll(
      '\n',
      newline + indent,
    );
    // After whatever ends the last line, so that a comment there stays with its own member.
    const at = breaks(contentEnd) ? contentEnd + text.slice(contentEnd).search(/[\r\n]/) : contentEnd;
    const rest = hasTrailingComma ? ',' : '';
    edited =
      last || breaks(contentEnd)
        ? splice(text, at, at, member + rest)
        : splice(text, at, closing, member + newline + outer);
  }
  return last && !hasTrailingComma ? splice(edited, endOf(last), endOf(last), ',') : edited;
}

/** Adds a member under `keys`, with any objects on the way that are missing. */
export function addJsonMember(text: string, path: string, keys: string[], value: unknown, newline: string): string {
  const tree = syntaxTree(text, path);
  if (!tree)
    return addJsonMember(`${text}${/[^\r\n]$/.test(text) ? newline : ''}{}${newline}`, path, keys, value, newline);
  const [key = '', parents] = [keys.at(-1), keys.slice(0, -1)];
  const parent = findNodeAtLocation(tree, parents);
  if (!parent) return addJsonMember(text, path, parents, { [key]: value }, newline);
  if (parent.type === 'object') return insertMember(text, parent, key, value, newline);
  return addJsonMember(splice(text, parent.offset, endOf(parent), '{}'), path, keys, value, newline);
}

/** Takes the whole line if nothing else is on it. */
function cut(text: string, start: number, end: number): string {
  const before = text.slice(lineStart(text, start), start);
  const restOfLine = /^[ \t]*(\r\n?|\n)/.exec(text.slice(end))?.[0];
  if (before.trim() !== '') return splice(text, start - (before.endsWith(' ') ? 1 : 0), end);
  return restOfLine ? splice(text, start - before.length, end + restOfLine.length) : splice(text, start, end);
}

/** Removes every member at `keys`, since a key may be repeated. Comments around it stay. */
export function removeJsonMember(text: string, path: string, keys: string[]): string {
  const tree = syntaxTree(text, path);
  const members = (tree && findNodeAtLocation(tree, keys.slice(0, -1))?.children) ?? [];
  const index = members.findIndex((member) => member.children?.[0]?.value === keys.at(-1));
  const [previous, member] = [members[index - 1], members[index]];
  if (!member) return text;
  const ownComma = commaAfter(text, member);
  let edited = cut(ownComma === undefined ? text : splice(text, ownComma, ownComma + 1), member.offset, endOf(member));
  const previousComma = ownComma === undefined && previous ? commaAfter(text, previous) : undefined;
  if (previousComma !== undefined) edited = splice(edited, previousComma, previousComma + 1);
  return removeJsonMember(edited, path, keys);
}
