import { join, resolve } from 'node:path';
import { UsageError } from '../platform/errors.js';
import type { ServerConfig } from '../platform/targets.js';
import { deeplyCertain } from './document.js';
import { type Entry, isDisabled, readEntry } from './entry.js';
import { folderEnvFile, readFolderEnv } from './folder-env.js';
import { userConfigFile } from './owners.js';
import { Expansion, type Scope } from './resolve.js';
import { keysNamed, projectOf, readSource, type Source } from './source.js';
import { isPlainFile } from './text.js';
import { fingerprint, type Grants, grantsIn, trustFile } from './trust.js';

export interface Config {
  /** An entry that cannot be used says why, and costs no other entry. */
  servers: Record<string, ServerConfig | { problem: string }>;
  /** For the user to read, on stderr. */
  notices: string[];
  /** A file was named, or the user's file or a trusted project has an entry. */
  found: boolean;
  /** The project's entries that are left out until the user trusts them. */
  untrusted: string[];
  /** Entries that are left out because they are switched off. */
  disabled: string[];
  /** For each server, the values to mask wherever its traffic or config is shown, longest first. */
  secrets: Record<string, string[]>;
  /** Every file whose change could change the result. Some may not exist yet. */
  files: string[];
  /** The top-level `gateway` section, variables expanded. A project's file never gives one. */
  gateway?: { settings: unknown } | { problem: string };
}

export interface LoadedEntry {
  /** Absent when the entry cannot be read. */
  entry?: Entry;
  /** Absent when the entry is disabled. */
  server?: ServerConfig | { problem: string };
  warnings: string[];
  expansion: Expansion;
}

export const projectConfigFile = (folder: string): string => join(folder, '.mcp.json');
export const serverGrant = (name: string): string => `server ${name}`;

function problemOf(error: unknown, where: string): { problem: string } {
  if (!(error instanceof UsageError)) throw error;
  return { problem: error.message.startsWith(where) ? error.message : `${error.message} (${where})` };
}

export async function loadEntry(source: Source, name: string, scope: Scope): Promise<LoadedEntry> {
  const loaded: LoadedEntry = { warnings: [], expansion: new Expansion(scope) };
  try {
    if (isDisabled(source, name, scope.workspace)) return loaded;
    const { entry, warnings } = readEntry(source, name, scope.workspace);
    Object.assign(loaded, { entry, warnings });
    loaded.server = await loaded.expansion.server(entry);
  } catch (error) {
    loaded.server = problemOf(error, source.path);
  }
  return loaded;
}

/** Covers the entry and all that it draws from files, since any of that can change what runs. */
export function entryFingerprint(source: Source, name: string, { entry, expansion }: LoadedEntry): Promise<string> {
  return fingerprint([source.entries.get(name)?.value, entry, [...expansion.fromFolder].sort(), [...expansion.files]]);
}

export async function readProject(folder: string): Promise<Source | undefined> {
  const path = projectConfigFile(folder);
  return isPlainFile(path) ? readSource(path) : undefined;
}

export async function projectScope(folder: string, notices: string[]): Promise<Scope> {
  return { folder, workspace: folder, folderEnv: await readFolderEnv(folder, notices) };
}

function accept(config: Config, name: string, { server, warnings, expansion }: LoadedEntry): void {
  config.found = true;
  config.disabled = config.disabled.filter((other) => other !== name);
  if (!server) {
    delete config.servers[name];
    config.disabled.push(name);
    return;
  }
  config.servers[name] = server;
  config.secrets[name] = expansion.secrets;
  config.files.push(...expansion.files.keys());
  config.notices.push(...warnings.map((warning) => `${name}: ${warning}`));
}

async function addTrustedFile(config: Config, source: Source, workspace: string): Promise<void> {
  const scope = { folder: source.folder, workspace };
  for (const name of source.entries.keys()) accept(config, name, await loadEntry(source, name, scope));
  const [key, rival] = keysNamed(source.data, 'gateway');
  if (key && source.entries.get(key)?.section.length !== 0) {
    const expansion = new Expansion(scope);
    try {
      if (rival) throw new UsageError(`"${key}" and "${rival}" are the same section. Keep one.`);
      config.gateway = { settings: expansion.data(deeplyCertain(source.data[key])) };
    } catch (error) {
      config.gateway = problemOf(error, source.path);
    }
    config.files.push(...expansion.files.keys());
  } else if (source.sections.length === 0 && Object.keys(source.data).length > 0) {
    config.notices.push(`${source.path} lists no servers. They go under "mcpServers".`);
  }
}

async function addProject(config: Config, folder: string): Promise<void> {
  const path = projectConfigFile(folder);
  config.files.push(path);
  if (!isPlainFile(path)) return;
  config.files.push(folderEnvFile(folder), trustFile());
  const grants: Grants = grantsIn(folder);
  const isKnown = Object.keys(grants).some((id) => id.startsWith(serverGrant('')));
  let source: Source | undefined;
  try {
    source = await readProject(folder);
  } catch (error) {
    // A stranger's broken file must not stop the user's own servers.
    if (isKnown) throw error;
    config.notices.push(problemOf(error, path).problem);
  }
  if (!source) return;

  const scope = isKnown ? await projectScope(folder, config.notices) : undefined;
  let changed = false;
  for (const name of source.entries.keys()) {
    const granted = grants[serverGrant(name)];
    // An entry that was never trusted is not even expanded, so it makes tooldock read no file.
    const loaded = granted && scope ? await loadEntry(source, name, scope) : undefined;
    if (loaded && granted === (await entryFingerprint(source, name, loaded))) accept(config, name, loaded);
    else {
      config.untrusted.push(name);
      config.files.push(...(loaded?.expansion.files.keys() ?? []));
      changed ||= loaded !== undefined;
    }
  }
  if (config.untrusted.length === 0) return;
  const names = config.untrusted.map((name) => JSON.stringify(name)).join(', ');
  const why = changed ? 'changed since you trusted it, or not trusted yet' : 'not trusted yet';
  config.notices.push(`Left out ${names} of ${path}: ${why}. Run \`tooldock trust\` to review and allow.`);
}

/** Reads `file` alone, or else the user's file with the trusted entries of the folder's `.mcp.json` over it. */
export async function loadConfig({ file, cwd = process.cwd() }: { file?: string; cwd?: string } = {}): Promise<Config> {
  const folder = resolve(cwd);
  const path = file === undefined ? userConfigFile() : resolve(folder, file);
  const config: Config = {
    // No prototype, since a server may be named "constructor".
    servers: Object.create(null),
    secrets: Object.create(null),
    notices: [],
    found: file !== undefined,
    untrusted: [],
    disabled: [],
    files: [path],
  };
  const source = await readSource(path, folder);
  if (source) await addTrustedFile(config, source, projectOf(source) ?? folder);
  else if (file !== undefined) throw new UsageError(`There is no config file ${path}.`);
  if (file === undefined) await addProject(config, folder);
  return { ...config, files: [...new Set(config.files)] };
}
