import { relative, resolve } from 'node:path';
import { findProjectFiles, findUserFiles } from '../../config/discover.js';
import { type Draft, differences, editConfig } from '../../config/edit/editor.js';
import { type Entry, readEntry } from '../../config/entry.js';
import { projectConfigFile } from '../../config/load.js';
import type { Owner } from '../../config/owners.js';
import { relocate } from '../../config/relocate.js';
import { projectOf, readSource, type Source } from '../../config/source.js';
import { messageOf, UsageError } from '../../platform/errors.js';
import { didYouMean } from '../../platform/suggest.js';
import { note, print, printJson } from '../output.js';
import { chosenFile, commaSeparated, type FileOptions, visible } from './shared.js';

interface ImportOptions extends FileOptions {
  only?: string[];
  force?: boolean;
  dryRun?: boolean;
}

interface Outcome {
  name: string;
  from: string;
  status: 'imported' | 'unchanged' | 'skipped' | 'failed';
  notes: string[];
}

/** Copying the entry by which another client uses tooldock would make tooldock start itself without end. */
function isOurGateway({ command = '', args = [] }: Entry): boolean {
  const line = [command, ...args].join(' ');
  return /(^|[\s\\/])tooldock(@\S+|\.cmd|[\\/]dist[\\/]cli\.js)?\s(.*\s)?serve(\s|$)/.test(line);
}

function isSame(draft: Draft, name: string, entry: Entry): boolean {
  try {
    return differences(readEntry(draft.source, name, '').entry, entry).length === 0;
  } catch {
    return false;
  }
}

async function importOne(
  draft: Draft,
  source: Source,
  name: string,
  mayReplace: boolean,
): Promise<Pick<Outcome, 'status' | 'notes'>> {
  const cwd = process.cwd();
  const { entry: read, warnings: notes, permissions } = readEntry(source, name, cwd);
  if (isOurGateway(read)) return { status: 'skipped', notes: ['It is tooldock itself.'] };
  const { allowTools, inheritEnv, ...restricted } = read;
  const dropped = [...permissions, ...(allowTools ? ['allowTools'] : []), ...(inheritEnv ? ['inheritEnv'] : [])];
  notes.push(...dropped.map((key) => `"${key}" is a permission, so it is not carried over.`));

  const project = source.entries.get(name)?.section[0] === 'projects' ? cwd : projectOf(source);
  const staysInProject = project !== undefined && project === projectOf(draft.source);
  const entry = staysInProject ? restricted : relocate(restricted, project ?? source.folder, project);
  if (draft.source.entries.has(name)) {
    if (isSame(draft, name, entry)) return { status: 'unchanged', notes: [] };
    if (!mayReplace)
      return {
        status: 'skipped',
        notes: ['Another server has this name. To replace it, import this file with --force.'],
      };
  }
  await draft.put(name, entry);
  if (entry.disabled) notes.push('It stays disabled.');
  const inputs = new Set(JSON.stringify(entry).match(/(?<=\$\{)INPUT_\w+(?=\})/g));
  if (inputs.size > 0) notes.push(`Set ${[...inputs].join(' and ')}: the editor keeps what you typed there to itself.`);
  return { status: 'imported', notes };
}

/** A file that was named must be readable. One that was only found costs just itself. */
async function readSources(files: { path: string; owner?: Owner }[]): Promise<Source[]> {
  const sources: Source[] = [];
  for (const { path, owner } of files) {
    try {
      const source = await readSource(path, process.cwd());
      if (!source) throw new UsageError(`There is no file ${path}.`);
      if (!owner && source.entries.size === 0) throw new UsageError(`${path} lists no servers.`);
      sources.push({ ...source, owner: owner ?? source.owner });
    } catch (error) {
      if (!owner) throw error;
      note(`Skipped ${owner.label}: ${messageOf(error)}`);
      process.exitCode = 1;
    }
  }
  return sources;
}

/** A folder's files are a stranger's until the user says otherwise, so they are only pointed out. */
async function mentionProjectFiles(cwd: string): Promise<void> {
  for (const { path, owner } of findProjectFiles(cwd)) {
    const source = await readSource(path).catch(() => undefined);
    if (!source?.entries.size) continue;
    note(
      `This folder has servers for ${owner.label}. Take them with \`tooldock import ${relative(cwd, path)}\` or \`tooldock import --project\`.`,
    );
  }
}

function report(outcomes: Outcome[], file: string, dryRun: boolean): void {
  for (const [index, { name, from, status, notes }] of outcomes.entries()) {
    if (from !== outcomes[index - 1]?.from) print(visible(from));
    print(`  ${status.padEnd(9)} ${visible(name)}`);
    for (const text of notes) print(`${' '.repeat(14)}${visible(text)}`);
  }
  const count = outcomes.filter(({ status }) => status === 'imported').length;
  if (outcomes.length === 0) print('Found no servers to import. To read a file, run `tooldock import FILE`.');
  else print(`${dryRun ? 'Would import' : 'Imported'} ${count} ${count === 1 ? 'server' : 'servers'} into ${file}.`);
}

export async function importServers(paths: string[], options: ImportOptions): Promise<void> {
  const [file, cwd, only] = [chosenFile(options), process.cwd(), commaSeparated(options.only)];
  const named = paths.map((path) => ({ path: resolve(path) }));
  const found = named.length > 0 ? named : options.project ? findProjectFiles(cwd) : findUserFiles();
  const sources = await readSources(found.filter(({ path }) => path !== file));
  const offered = sources.flatMap((source) => [...source.entries.keys()]);
  const unknown = only?.find((name) => !offered.includes(name));
  if (unknown) throw new UsageError(`There is no server "${unknown}" to import.${didYouMean(unknown, offered)}`);

  const outcomes: Outcome[] = [];
  const importAll = async (draft: Draft): Promise<void> => {
    const settled = new Set<string>();
    for (const source of sources) {
      for (const name of source.entries.keys()) {
        if (only && !only.includes(name)) continue;
        const outcome = await importOne(draft, source, name, Boolean(options.force) && !settled.has(name)).catch(
          (error: unknown) => {
            if (!(error instanceof UsageError)) throw error;
            process.exitCode = 1;
            return { status: 'failed' as const, notes: [error.message] };
          },
        );
        if (outcome.status === 'imported' || outcome.status === 'unchanged') settled.add(name);
        outcomes.push({ name, from: source.path, ...outcome });
      }
    }
  };
  await editConfig(file, importAll, options);
  const dryRun = options.dryRun ?? false;
  if (options.json) printJson({ file, dryRun, servers: outcomes });
  else report(outcomes, file, dryRun);
  if (named.length === 0 && !options.project) await mentionProjectFiles(cwd);
  if (file === projectConfigFile(cwd) && !dryRun && outcomes.some(({ status }) => status === 'imported')) {
    note('Run `tooldock trust` to review and allow them, and look for secrets in the file before you share it.');
  }
}
