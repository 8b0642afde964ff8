import { readFileSync, statSync } from 'node:fs';
import { messageOf, UsageError } from '../platform/errors.js';

export const BOM = '\ufeff';
const DEFAULT_MAX_BYTES = 16 * 1024 * 1024;

/** A folder's files are read before they are trusted, so a huge one must cost nothing. */
function requireModestSize(path: string): void {
  const limit = Number(process.env.TOOLDOCK_MAX_CONFIG_BYTES) || DEFAULT_MAX_BYTES;
  if (statSync(path).size > limit)
    throw new Error(`it has more than ${limit} bytes (setting: TOOLDOCK_MAX_CONFIG_BYTES).`);
}

/** A file's exact text, byte-order mark included, or undefined if there is no such file. */
export function readExactText(path: string): string | undefined {
  const notUtf8 = `${path} is not UTF-8 text. Save it as UTF-8.`;
  let text: string;
  try {
    requireModestSize(path);
    // Strict, since a replaced byte would change a path or a key, and an edit would save the damage.
    text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') return undefined;
    throw new UsageError(error instanceof TypeError ? notUtf8 : `Could not read ${path}: ${messageOf(error)}`);
  }
  if (text.includes('\0')) throw new UsageError(notUtf8);
  return text;
}

export const withoutBom = (text: string): string => (text.startsWith(BOM) ? text.slice(1) : text);

/** False for a folder (`.env` is often a Python environment) and for a device or pipe, whose reading may never end. */
export function isPlainFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}

/** The variables in a `.env` file, or undefined if there is no such file. */
export async function readEnvFile(path: string): Promise<Map<string, string> | undefined> {
  const text = isPlainFile(path) ? readExactText(path) : undefined;
  if (text === undefined) return undefined;
  const { parse } = await import('dotenv');
  return new Map(Object.entries(parse(withoutBom(text))));
}
