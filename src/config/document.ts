// A config file's text as data.
import { UsageError } from '../platform/errors.js';
import { isObject, type JsonObject } from '../platform/json.js';
import { withoutBom } from './text.js';

/** Stands in for the value of a key given twice, so that only what depends on that key fails. */
export class Ambiguous {
  readonly message: string;

  constructor(message: string) {
    this.message = message;
  }
}

export function certain<T>(value: T): T {
  if (value instanceof Ambiguous) throw new UsageError(value.message);
  return value;
}

export function deeplyCertain<T>(value: T): T {
  if (typeof certain(value) === 'object' && value !== null) Object.values(value as object).forEach(deeplyCertain);
  return value;
}

/** `mcpServers`, `mcp_servers` and `MCP-Servers` are one name. */
export const fold = (key: string): string => key.toLowerCase().replace(/[\s_-]/g, '');

export const isToml = (path: string): boolean => /\.toml$/i.test(path);

const STRING_OR_INEXACT_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|(\d[.eE]|\d{16})/g;

function countKeys(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  const children = Object.values(value);
  return children.reduce((sum: number, child) => sum + countKeys(child), Array.isArray(value) ? 0 : children.length);
}

/** The data, if `JSON.parse` reads the text with nothing lost: no repeated key and no rounded number. */
function parsePlainJson(text: string): unknown {
  try {
    const data: unknown = JSON.parse(text);
    let keys = 0;
    for (const [, colon, inexact] of text.matchAll(STRING_OR_INEXACT_NUMBER)) {
      if (inexact) return undefined;
      if (colon) keys++;
    }
    return keys === countKeys(data) ? data : undefined;
  } catch {
    return undefined;
  }
}

async function parseToml(text: string, path: string): Promise<unknown> {
  const { parse, TomlError } = await import('smol-toml');
  try {
    return parse(text, { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold secrets.
    const [cause] = error.message.split('\n');
    throw new UsageError(
      `${path}:${error.line}:${error.column}: ${cause} (line ${error.line}, column ${error.column}).`,
    );
  }
}

/** Throws a `UsageError` with the file, line and column if the text does not parse. */
export async function parseDocument(exactText: string, path: string): Promise<JsonObject> {
  const text = withoutBom(exactText);
  const data = isToml(path)
    ? await parseToml(text, path)
    : (parsePlainJson(text) ?? (await import('./jsonc.js')).parseJsonc(text, path));
  if (!isObject(data)) throw new UsageError(`${path} must hold an object, such as { "mcpServers": {} }.`);
  return data;
}
