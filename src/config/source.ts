// Finds the server entries in a config file of any shape.
import { homedir } from 'node:os';
import { basename, dirname, resolve } from 'node:path';
import { UsageError } from '../platform/errors.js';
import { isObject, type JsonObject } from '../platform/json.js';
import { certain, deeplyCertain, fold, parseDocument } from './document.js';
import { type Owner, ownerOf } from './owners.js';
import { readExactText } from './text.js';

export interface RawEntry {
  value: unknown;
  /** The keys that lead to the list that holds it. */
  section: string[];
}

export interface Source {
  path: string;
  data: JsonObject;
  owner: Owner;
  /** The project that the file belongs to, or else its own folder. Relative paths start here. */
  folder: string;
  /** The keys that lead to each list of servers, the main one first. */
  sections: string[][];
  entries: Map<string, RawEntry>;
}

const LISTS = ['mcpservers', 'servers', 'contextservers'];
const GEMINI_POLICY = ['allowed', 'excluded', 'servercommand'];
const ADDRESSES = ['command', 'url', 'serverurl', 'httpurl'];
const SETTINGS_FOLDER = /^\.(vscode|cursor|gemini|codex|zed|opencode|devin)$/;

const isEntry = (value: unknown): boolean =>
  isObject(value) && Object.keys(value).some((key) => ADDRESSES.includes(fold(key)));

export const keysNamed = (object: JsonObject, name: string): string[] =>
  Object.keys(object).filter((key) => fold(key) === name);

export function valueAt(data: JsonObject, keys: string[]): unknown {
  return keys.reduce<unknown>((value, key) => (isObject(value) ? certain(value[key]) : undefined), data);
}

function findSections(data: JsonObject): string[][] {
  const sections = LISTS.flatMap((name) => keysNamed(data, name)).map((key) => [key]);
  if ('mcp.servers' in data) sections.push(['mcp.servers']);
  for (const key of keysNamed(data, 'mcp')) {
    const mcp = certain(data[key]);
    if (!isObject(mcp)) continue;
    const [nested] = keysNamed(mcp, 'servers');
    if (nested && !isEntry(mcp[nested])) sections.push([key, nested]);
    else if (Object.keys(mcp).every((name) => !GEMINI_POLICY.includes(fold(name)) || isEntry(mcp[name])))
      sections.push([key]);
  }
  // A bare list of servers, as plugins write it.
  const values = Object.values(data);
  return sections.length === 0 && values.some(isEntry) && values.every(isObject) ? [[]] : sections;
}

function listAt(data: JsonObject, section: string[], path: string): [string, unknown][] {
  const list = valueAt(data, section) ?? {};
  if (isObject(list)) return Object.entries(list);
  throw new UsageError(`${path}: "${section.join('.')}" must be an object that maps each name to its server.`);
}

/** `project` also brings in what Claude Code's file holds for that folder. */
export async function parseSource(text: string, path: string, project?: string): Promise<Source> {
  const data = await parseDocument(text, path);
  const sections = findSections(data);
  const entries = new Map<string, RawEntry>();
  for (const section of sections) {
    for (const [name, value] of listAt(data, section, path)) {
      const other = entries.get(name)?.section.join('.');
      if (other)
        throw new UsageError(`${path}: "${name}" is under both "${other}" and "${section.join('.')}". Keep one.`);
      // A key such as "//" or "$comment" with text for a value is how plain JSON takes a comment.
      if (typeof value !== 'string' || !/^(\/\/|[$_#])/.test(name)) entries.set(name, { value, section });
    }
  }
  const local = ['projects', project ?? '', 'mcpServers'];
  if (project && valueAt(data, local)) {
    sections.push(local);
    for (const [name, value] of listAt(data, local, path)) entries.set(name, { value, section: local });
  }
  const values = [...entries.values()].map(({ value }) => value);
  const folder = SETTINGS_FOLDER.test(basename(dirname(path))) ? resolve(path, '../..') : dirname(path);
  return { path, data, owner: ownerOf(path, data, sections[0] ?? [], values), folder, sections, entries };
}

export async function readSource(path: string, project?: string): Promise<Source | undefined> {
  const text = readExactText(path);
  return text === undefined ? undefined : parseSource(text, path, project);
}

/** Restrictions that clients keep outside the entry: Gemini's and Claude Code's lists, and opencode's `tools`. */
export function outsideRestrictions(
  source: Source,
  name: string,
  project: string,
): { disabled: boolean; excludeTools: string[] } {
  const listed = (...keys: string[]): boolean | undefined => {
    const list = valueAt(source.data, keys);
    return list === undefined || list === null ? undefined : [list].flat().includes(name);
  };
  const tools = deeplyCertain(source.data.tools);
  const off = isObject(tools) ? Object.keys(tools).filter((pattern) => tools[pattern] === false) : [];
  return {
    disabled: Boolean(
      listed('mcp', 'allowed') === false ||
        listed('mcp', 'excluded') ||
        listed('projects', project, 'disabledMcpServers') ||
        off.includes(`${name}*`),
    ),
    excludeTools: off
      .filter((pattern) => pattern.startsWith(`${name}_`))
      .map((pattern) => pattern.slice(name.length + 1)),
  };
}

/** The project that a file belongs to. A user's file has none: it serves whichever folder is the current one. */
export function projectOf({ path, folder }: Source): string | undefined {
  const inProject = folder !== dirname(path) || /^(\.mcp\.json|opencode\.jsonc?)$/.test(basename(path));
  return inProject && folder !== homedir() && basename(folder) !== 'opencode' ? folder : undefined;
}
