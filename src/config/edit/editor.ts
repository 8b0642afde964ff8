// Changes the servers in a config file and leaves every other byte alone.
import { accessSync, constants, existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { messageOf, UsageError } from '../../platform/errors.js';
import { withFileLock, writeAtomically } from '../../platform/files.js';
import { stringifyJson } from '../../platform/json.js';
import { isToml } from '../document.js';
import { type Entry, readEntry } from '../entry.js';
import { parseSource, type Source } from '../source.js';
import { BOM, readExactText, withoutBom } from '../text.js';
import { mapStrings } from '../variables.js';
import { addJsonMember, removeJsonMember } from './json.js';
import { shapeFor } from './shapes.js';
import { addTomlTable, removeTomlTable } from './toml.js';

/** The settings in which two entries differ. A type on one side only is no difference, since it is detected. */
export function differences(one: Entry, other: Entry): string[] {
  const plain = (value: unknown): unknown => mapStrings(value, (text) => text.replaceAll('${env:', '${'));
  const keys = Object.keys({ ...one, ...other }) as (keyof Entry)[];
  return keys.filter(
    (key) => (key !== 'type' || (one.type && other.type)) && !isDeepStrictEqual(plain(one[key]), plain(other[key])),
  );
}

/** A file's text while it is edited. Each step is read back, and refused unless it did just what was meant. */
export class Draft {
  text: string;
  source: Source;

  constructor(text: string, source: Source) {
    this.text = text;
    this.source = source;
  }

  async #readBack(text: string, name: string): Promise<Source> {
    const { path, entries } = this.source;
    const others = (all: Source['entries']): unknown =>
      new Map([...all].filter(([key]) => key !== name).map(([key, { value }]) => [key, withoutPlaces(value)]));
    const next = await parseSource(text, path).catch(() => undefined);
    if (next && isDeepStrictEqual(others(next.entries), others(entries))) return next;
    throw new UsageError(`"${name}" cannot be changed in ${path} without disturbing the rest. Edit the file by hand.`);
  }

  #without(name: string): string {
    const { path, entries } = this.source;
    const section = entries.get(name)?.section;
    if (!section) return this.text;
    return isToml(path)
      ? removeTomlTable(this.text, [...section, name])
      : removeJsonMember(this.text, path, [...section, name]);
  }

  async remove(name: string): Promise<void> {
    const text = this.#without(name);
    this.source = await this.#readBack(text, name);
    this.text = text;
  }

  /** Adds the entry, in place of any of that name. */
  async put(name: string, entry: Entry): Promise<void> {
    const { path, owner, sections, entries } = this.source;
    const keys = [...(entries.get(name)?.section ?? sections[0] ?? [owner.section ?? 'mcpServers']), name];
    const newline = /\r\n?|\n/.exec(this.text)?.[0] ?? '\n';
    const [rest, shaped] = [this.#without(name), shapeFor(this.source, entry)];
    const text = isToml(path)
      ? addTomlTable(rest, keys, shaped, newline)
      : addJsonMember(rest, path, keys, shaped, newline);
    const next = await this.#readBack(text, name);
    const lost = differences(entry, readEntry(next, name, '').entry);
    if (lost.length > 0) {
      const why = owner.variables === 'none' ? ', which has no variables,' : '';
      throw new UsageError(
        `The format of ${owner.label}${why} cannot hold the ${lost.join(' and ')} of "${name}" in ${path}.`,
      );
    }
    [this.text, this.source] = [text, next];
  }
}

/** The note about a repeated key names its line, which an edit may move. */
const withoutPlaces = (value: unknown): string => stringifyJson(value).replace(/:\d+:\d+: |line \d+, column \d+/g, '');

/** Where a write lands, even through a link to a file that is not there yet. */
function realFile(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? realFile(resolve(dirname(path), readlinkSync(path))) : path;
}

async function openDraft(path: string): Promise<{ draft: Draft; original: string | undefined }> {
  const original = readExactText(path);
  const text = withoutBom(original ?? '');
  try {
    return { draft: new Draft(text, await parseSource(text, path)), original };
  } catch (error) {
    throw new UsageError(`${messageOf(error)} The file was left as it is.`);
  }
}

/** Lets `change` edit the file under a lock, then saves it in one step. If `change` throws, nothing is saved. */
export async function editConfig<T>(
  path: string,
  change: (draft: Draft) => Promise<T>,
  { dryRun = false } = {},
): Promise<T> {
  if (dryRun) return change((await openDraft(path)).draft);
  // Read once before locking too, so that a broken file or a loop of links is reported with nothing created.
  await openDraft(path);
  const target = realFile(path);
  return withFileLock(target, async () => {
    const { draft, original } = await openDraft(path);
    const result = await change(draft);
    const text = (original?.startsWith(BOM) ? BOM : '') + draft.text;
    if (text === (original ?? '')) return result;
    // A rename would replace even a read-only file.
    if (original !== undefined) accessSync(target, constants.W_OK);
    await writeAtomically(target, text, { keepMode: original !== undefined || basename(path) === '.mcp.json' });
    return result;
  });
}
