import { parse, stringify } from 'smol-toml';
import type { JsonObject } from '../../platform/json.js';
import { valueAt } from '../source.js';

function tryParse(text: string): JsonObject | undefined {
  try {
    return parse(text, { integersAsBigInt: 'asNeeded' });
  } catch {
    return undefined;
  }
}

export function addTomlTable(text: string, keys: string[], value: unknown, newline: string): string {
  const table = stringify(keys.reduceRight((inner, key) => ({ [key]: inner }), value));
  const gap = text === '' ? '' : text.endsWith('\n') ? '\n' : '\n\n';
  return text + `${gap}${table.trimEnd()}\n`.replaceAll('\n', newline);
}

/** Removes each statement that defines something under `keys`: tables, dotted keys or an inline table. */
export function removeTomlTable(text: string, keys: string[]): string {
  const kept: string[] = [];
  let header = '';
  let statement = '';
  for (const line of text.split(/(?<=\n)/)) {
    statement += line;
    const alone = tryParse(statement);
    // A value that goes on to the next line.
    if (!alone) continue;
    const isHeader = statement.trimStart().startsWith('[');
    if (isHeader) header = statement;
    const isBlankOrComment = Object.keys(alone).length === 0;
    const defined = isHeader ? alone : (tryParse(header + statement) ?? {});
    if (isBlankOrComment || valueAt(defined, keys) === undefined) kept.push(statement);
    else if (isHeader && kept.at(-1)?.trim() === '') kept.pop();
    statement = '';
  }
  return kept.join('') + statement;
}
