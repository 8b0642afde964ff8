// Expands an entry's variables into something to connect to.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, resolve, sep } from 'node:path';
import { UsageError } from '../platform/errors.js';
import type { ServerConfig } from '../platform/targets.js';
import { splitCommandLine } from './command-line.js';
import type { Entry } from './entry.js';
import { isPlainFile, readEnvFile, readExactText, withoutBom } from './text.js';
import { expand, mapStrings, type Reference } from './variables.js';

export interface Scope {
  /** Where relative paths start. */
  folder: string;
  /** The value of `${workspaceFolder}`. */
  workspace: string;
  /** The folder's `.env`, for the folder's own entries. */
  folderEnv?: Map<string, string>;
}

/** Variables that say where things are, and so are no secrets. */
const PUBLIC = /^(HOME|USERPROFILE|USER|USERNAME|PWD|PATH|TMPDIR|TEMP|TMP|(LOCAL)?APPDATA|LANG|TZ|NODE_ENV)$/i;
/** Masking a value this common would garble everything and hide nothing. */
const TRIVIAL = /^(.{0,3}|true|false)$/is;

export const expandHome = (path: string): string => path.replace(/^~(?=$|[\\/])/, homedir);

/** Expands the templates of one entry, and keeps account of what went into them. */
export class Expansion {
  readonly #scope: Scope;
  readonly #unset = new Set<string>();
  readonly #secrets = new Set<string>();
  /** The variables of the entry's `envFile`. */
  #declared = new Map<string, string>();
  /** Variables taken from the process's environment, or missing from it. */
  readonly fromProcess = new Set<string>();
  readonly fromFolder = new Map<string, string>();
  /** Each file that was read, and what it gave. */
  readonly files = new Map<string, string | Record<string, string> | null>();

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  get secrets(): string[] {
    return [...this.#secrets].filter((value) => !TRIVIAL.test(value)).sort((a, b) => b.length - a.length);
  }

  #path(text: string): string {
    return resolve(this.#scope.folder, expandHome(text));
  }

  #variable({ name, fallback }: Reference): string | undefined {
    // Noted even when the process's own value wins, since the next run may lack that one.
    const folderValue = this.#scope.folderEnv?.get(name);
    if (folderValue !== undefined) this.fromFolder.set(name, folderValue);
    const own = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    const value = own || (this.#declared.get(name) ?? folderValue ?? own);
    if (own || value === undefined) this.fromProcess.add(name);
    if (value === undefined && fallback === undefined) this.#unset.add(name);
    if (value && !PUBLIC.test(name)) this.#secrets.add(value);
    return value;
  }

  #file(name: string): string {
    const path = this.#path(name);
    const text = isPlainFile(path) ? withoutBom(readExactText(path) ?? '').trim() : null;
    this.files.set(path, text);
    if (text === null) throw new UsageError(`There is no file ${path}.`);
    this.#secrets.add(text);
    return text;
  }

  #lookUp(reference: Reference): string | undefined {
    const { kind, name, source } = reference;
    if (kind === 'env') return this.#variable(reference);
    if (kind === 'file') return this.#file(name);
    if (kind !== 'place')
      throw new UsageError(`${source} is not a variable that tooldock knows. For that very text, write $${source}.`);
    if (name === 'userHome') return homedir();
    if (name === 'pathSeparator' || name === '/') return sep;
    return name === 'workspaceFolderBasename' ? basename(this.#scope.workspace) : this.#scope.workspace;
  }

  #expand<T>(value: T): T {
    return mapStrings(value, (text) => expand(text, (reference) => this.#lookUp(reference)));
  }

  #requireVariables(): void {
    const names = [...this.#unset].join(', ');
    if (this.#unset.size === 1) throw new UsageError(`The variable ${names} is not set. Set it in the environment.`);
    if (this.#unset.size > 1) throw new UsageError(`The variables ${names} are not set. Set them in the environment.`);
  }

  /** Any JSON data, with the variables in its strings expanded. */
  data<T>(value: T): T {
    const expanded = this.#expand(value);
    this.#requireVariables();
    return expanded;
  }

  async #readEnvFile(template: string): Promise<void> {
    const path = this.#path(this.data(template));
    const variables = await readEnvFile(path);
    this.files.set(path, variables ? Object.fromEntries(variables) : null);
    if (!variables) throw new UsageError(`There is no file ${path}, which "envFile" names.`);
    this.#declared = variables;
  }

  #process({ command = '', args, env, cwd, ...settings }: Entry): ServerConfig {
    const expandedEnv = { ...Object.fromEntries(this.#declared), ...this.#expand(env) };
    // A program such as mcp-remote expands the variables that it is given, which keeps them off its command line.
    const expandArgument = (text: string): string =>
      expand(text, (reference) => {
        const isOwn =
          reference.kind === 'env' &&
          env &&
          Object.hasOwn(env, reference.name) &&
          !env[reference.name]?.includes(reference.source);
        return isOwn && reference.fallback === undefined && !(reference.name in process.env)
          ? reference.source
          : this.#lookUp(reference);
      });
    const folder = cwd === undefined ? undefined : this.#path(this.#expand(cwd));
    const program = expandHome(this.#expand(command));
    // A whole command line in "command" is a common slip, but a path may hold spaces too.
    const isLine = !args && /\s/.test(command) && !existsSync(resolve(folder ?? '', program));
    const words = isLine
      ? splitCommandLine(command).map((word) => this.#expand(word))
      : [program, ...(args ?? []).map(expandArgument)];
    this.#requireVariables();
    if (!words[0]) throw new UsageError('"command" is empty.');
    for (const [name, value] of Object.entries(expandedEnv)) if (!PUBLIC.test(name)) this.#secrets.add(value);
    return {
      command: expandHome(words[0]),
      ...(words.length > 1 && { args: words.slice(1) }),
      ...(Object.keys(expandedEnv).length > 0 && { env: expandedEnv }),
      ...(folder && { cwd: folder }),
      ...settings,
    };
  }

  #remote({ type, url = '', headers, oauth, ...settings }: Entry): ServerConfig {
    const target = this.data({ url, ...(headers && { headers }), ...(oauth !== undefined && { oauth }) });
    const parsed = URL.canParse(target.url) ? new URL(target.url) : undefined;
    if (parsed?.protocol !== 'http:' && parsed?.protocol !== 'https:') {
      throw new UsageError('"url" must be an http:// or https:// address.');
    }
    for (const value of [parsed.password, ...parsed.searchParams.values()]) this.#secrets.add(value);
    for (const [name, value] of Object.entries(target.headers ?? {})) {
      if (/[^\t\x20-\x7e\x80-\xff]/.test(value))
        throw new UsageError(`The header "${name}" holds a character that HTTP does not allow.`);
      if (/^(accept|content-type|user-agent)$/i.test(name)) continue;
      this.#secrets.add(value).add(value.replace(/^(bearer|basic|token)\s+/i, ''));
    }
    if (target.oauth) this.#secrets.add(target.oauth.clientSecret ?? '').add(target.oauth.privateKey ?? '');
    return { ...target, ...(type && { transport: type }), ...settings };
  }

  /** Throws a `UsageError` that names any variable or file that is missing. */
  async server({ envFile, disabled: _, ...entry }: Entry): Promise<ServerConfig> {
    if (envFile) await this.#readEnvFile(envFile);
    for (const key of ['includeTools', 'excludeTools', 'allowTools'] as const) {
      if (entry[key]) entry[key] = this.#expand(entry[key]);
    }
    return entry.url === undefined ? this.#process(entry) : this.#remote(entry);
  }
}
