import { isAbsolute, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { commandOf, splitCommandLine } from '../../config/command-line.js';
import { editConfig } from '../../config/edit/editor.js';
import { type Entry, readEntry } from '../../config/entry.js';
import { loadEntry, projectConfigFile, projectScope } from '../../config/load.js';
import { relocate } from '../../config/relocate.js';
import { reviewEntry, SECRET_NAME } from '../../config/review.js';
import { parseSource, projectOf, type Source } from '../../config/source.js';
import { isPlainFile } from '../../config/text.js';
import { updateGrants } from '../../config/trust.js';
import { mapStrings } from '../../config/variables.js';
import { UsageError } from '../../platform/errors.js';
import type { ProcessTarget } from '../../platform/targets.js';
import { note, print, printJson } from '../output.js';
import { scriptTarget } from '../script-servers.js';
import { chosenFile, commaSeparated, type FileOptions, visible } from './shared.js';

interface AddOptions extends FileOptions {
  env?: string[];
  envFile?: string;
  cwd?: string;
  header?: string[];
  transport?: string;
  include?: string[];
  exclude?: string[];
  allow?: string[];
  timeout?: string;
  force?: boolean;
}

const USAGE = 'Use `tooldock add NAME URL` or `tooldock add NAME -- COMMAND ARGS...`.';
const SHORTEST_SECRET = 8;

/** Without `--`, a flag meant for the command, such as the -y of npx, is taken as tooldock's and would be lost. */
function requireWholeCommand(words: string[], options: AddOptions): void {
  const line = `\0${process.argv.join('\0')}\0`;
  const command = `\0${words.join('\0')}\0`;
  if (line.endsWith(`\0--${command}`)) return;
  const { yes, verbose, model, baseUrl, system, temperature, context, record } = options;
  const hasStrayFlag = [yes, verbose, model, baseUrl, system, temperature, context, record].some(
    (value) => value !== undefined,
  );
  if (!line.includes(command) || (hasStrayFlag && !line.endsWith(command))) {
    throw new UsageError(`Put -- before the command, so that its flags stay its own. ${USAGE}`);
  }
}

/** A project's file is shared, so it names files from the project's folder. */
function fromProject(word: string): string {
  const path = word.startsWith('file:') ? fileURLToPath(word) : word;
  const steps = isAbsolute(path) ? relative('', path) : path;
  if (steps === path || isAbsolute(steps) || steps.startsWith('..')) return word;
  return `./${steps.replaceAll(sep, '/')}`;
}

/** Node's own path would change with its next version, and a server's PATH always leads to it. */
function scriptEntry({ command, args = [] }: ProcessTarget, { project, cwd }: AddOptions): Entry {
  const words = [command === process.execPath ? 'node' : command, ...args];
  return commandOf(project && !cwd ? words.map(fromProject) : words);
}

function readTarget(words: string[], options: AddOptions): Entry {
  const given = [...(words.length > 0 ? [words] : []), ...(options.stdio ?? []).map(splitCommandLine)];
  const [first = '', ...args] = given[0] ?? [];
  if (given.length !== 1 || first === '') throw new UsageError(`Give one URL or command. ${USAGE}`);
  if (/^(\w[\w+.-]+:\/\/|\$\{)/.test(first) && (first.includes('://') || options.header || options.transport)) {
    if (args.length > 0) throw new UsageError(`A URL takes no arguments. ${USAGE}`);
    if (options.env || options.cwd) throw new UsageError('--env and --cwd are for commands. A URL takes --header.');
    return { url: first };
  }
  if (options.header) throw new UsageError('--header is for URLs. A command takes --env.');
  if (words.length > 0) requireWholeCommand(words, options);
  const script = scriptTarget(resolve(first));
  if (script && isPlainFile(first)) {
    const entry = scriptEntry(script, options);
    return { ...entry, args: [...(entry.args ?? []), ...args] };
  }
  // After --, it may be a program on the PATH that only looks like a file.
  if (script && !/[\s$~]/.test(first) && !options.cwd && !process.argv.includes('--')) {
    throw new UsageError(`There is no file ${resolve(first)}.`);
  }
  return commandOf(args.length === 0 && !isPlainFile(first) ? splitCommandLine(first) : [first, ...args]);
}

function readVariable(text: string): [string, string] {
  const [, name, value] = /^([^\s=]+)(?:=(.*))?$/s.exec(text) ?? [];
  if (!name) throw new UsageError('--env takes NAME=value, or NAME alone.');
  return [name, value ?? `\${${name}}`];
}

function readHeader(text: string): [string, string] {
  const [, name, value = ''] = /^\s*([^\s:=]+)\s*[:=](.*)$/s.exec(text) ?? [];
  if (!name) throw new UsageError('--header takes "Name: value".');
  return [name, value.trim()];
}

/** The shell expands "$TOKEN" before tooldock sees it, so a secret from the environment is given back its name. */
function withSecretsNamed(entry: Entry, notices: Set<string>): Entry {
  const secrets = Object.entries(process.env as Record<string, string>)
    .filter(([name, value]) => SECRET_NAME.test(name) && /^\w+$/.test(name) && value.length >= SHORTEST_SECRET)
    .sort(([, a], [, b]) => b.length - a.length);
  return mapStrings(entry, (text) =>
    secrets.reduce((rest, [name, value]) => {
      if (!rest.includes(value)) return rest;
      notices.add(`Saved \${${name}} in place of its value, so keep ${name} set.`);
      return rest.replaceAll(value, () => `\${${name}}`);
    }, text),
  );
}

/** Goes through the reader of config files, so that a flag is checked as the same setting in a file would be. */
async function entryFromFlags(name: string, words: string[], options: AddOptions): Promise<Source> {
  if (options.timeout && !/[a-z]$/i.test(options.timeout))
    throw new UsageError('--timeout needs a unit, as in 90s or 5m.');
  const target = readTarget(words, options);
  const entry = {
    ...target,
    type: options.transport,
    env: options.env ? { ...target.env, ...Object.fromEntries(options.env.map(readVariable)) } : target.env,
    headers: options.header && Object.fromEntries(options.header.map(readHeader)),
    envFile: options.envFile,
    cwd: options.cwd,
    includeTools: commaSeparated(options.include),
    excludeTools: commaSeparated(options.exclude),
    allowTools: commaSeparated(options.allow),
    timeout: options.timeout,
  };
  return parseSource(JSON.stringify({ mcpServers: { [name]: entry } }), resolve('command line'));
}

/** The user has just typed this entry, so it is trusted, unless it draws on files that they have not been shown. */
async function trustTyped(source: Source, name: string, notices: Set<string>): Promise<void> {
  const { id, hash, drawsOnFiles } = await reviewEntry(source, name, await projectScope(source.folder, []));
  if (drawsOnFiles) notices.add(`"${name}" takes values from files. Run \`tooldock trust\` to review and allow it.`);
  else await updateGrants(source.folder, (grants) => ({ ...grants, [id]: hash }));
}

export async function add(name: string, words: string[], options: AddOptions): Promise<void> {
  if (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]*$/u.test(name)) {
    throw new UsageError(`"${visible(name)}" cannot name a server: use letters, digits, "-", "_" and ".". ${USAGE}`);
  }
  const [file, cwd, notices] = [chosenFile(options), process.cwd(), new Set<string>()];
  const typed = await entryFromFlags(name, words, options);
  const entry = withSecretsNamed(readEntry(typed, name, cwd).entry, notices);
  const { server, expansion } = await loadEntry(typed, name, { folder: cwd, workspace: cwd });
  if (server && 'problem' in server) {
    const problem = server.problem.replace(` (${typed.path})`, '');
    // A variable or file may be supplied later; anything else is a mistake now.
    if (expansion.fromProcess.size + expansion.files.size === 0) throw new UsageError(problem);
    notices.add(problem);
  }

  const source = await editConfig(file, async (draft) => {
    if (draft.source.entries.has(name) && !options.force) {
      throw new UsageError(`${file} already has "${name}". Choose another name, or replace it with --force.`);
    }
    await draft.put(name, projectOf(draft.source) === cwd ? entry : relocate(entry, cwd));
    return draft.source;
  });
  if (file === projectConfigFile(cwd)) await trustTyped(source, name, notices);
  for (const notice of notices) note(notice);
  if (options.json) printJson({ file, added: name });
  else print(`Added "${name}" to ${file}.`);
}
