import { createInterface } from 'node:readline/promises';
import { serverGrant } from '../../config/load.js';
import { type ReviewItem, reviewFolder } from '../../config/review.js';
import { grantsIn, revokeGrants, trustedFolders, updateGrants } from '../../config/trust.js';
import { UsageError } from '../../platform/errors.js';
import { stringifyJson } from '../../platform/json.js';
import { didYouMean } from '../../platform/suggest.js';
import type { GlobalOptions } from '../options.js';
import { note, print, printJson } from '../output.js';
import { visible } from './shared.js';

interface TrustOptions extends GlobalOptions {
  dryRun?: boolean;
  revoke?: boolean;
  list?: boolean;
}

function describe({ id, name, status, definition, effects }: ReviewItem): string {
  const kind = id === serverGrant(name) ? `Server ${JSON.stringify(name)} in .mcp.json` : 'Base URL in .env';
  const settings = typeof definition === 'object' && definition ? Object.entries(definition) : [['value', definition]];
  const lines = [
    `${kind}${status === 'changed' ? ' (changed since you trusted it)' : ''}`,
    ...settings.map(([key, value]) => `  ${key}: ${stringifyJson(value)}`),
    ...effects.map((effect) => `  ! ${effect}`),
  ];
  return `${lines.map(visible).join('\n')}\n`;
}

async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const interrupted = new AbortController();
  terminal.on('SIGINT', () => interrupted.abort()).on('close', () => interrupted.abort());
  try {
    return /^y(es)?$/i.test((await terminal.question(question, { signal: interrupted.signal })).trim());
  } finally {
    terminal.close();
  }
}

function requireKnown(names: string[], known: string[], what: string): void {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new UsageError(`This folder has no ${what} "${unknown}".${didYouMean(unknown, known)}`);
}

const nameOf = (id: string): string => id.slice(id.indexOf(' ') + 1);

function list({ json }: TrustOptions): void {
  const folders = Object.entries(trustedFolders()).map(([folder, grants]) => ({
    folder,
    trusted: Object.keys(grants).map(nameOf),
  }));
  if (json) printJson(folders);
  else
    print(
      folders.map(({ folder, trusted }) => visible(`${folder}: ${trusted.join(', ')}`)).join('\n') ||
        'No folder is trusted.',
    );
}

/** Reads only the store, so that trust can be withdrawn from a file that is broken or gone. */
async function revoke(folder: string, names: string[], { json, dryRun }: TrustOptions): Promise<void> {
  const granted = Object.keys(grantsIn(folder));
  requireKnown(names, granted.map(nameOf), 'trusted');
  const ids = granted.filter((id) => names.length === 0 || names.includes(nameOf(id)));
  if (!dryRun) await revokeGrants(folder, ids);
  if (json) printJson({ folder, revoked: ids.map(nameOf) });
  else if (ids.length === 0) print('Nothing in this folder is trusted.');
  else print(visible(`${dryRun ? 'Would no longer trust' : 'No longer trusted'}: ${ids.map(nameOf).join(', ')}.`));
}

export async function trust(names: string[], options: TrustOptions): Promise<void> {
  const folder = process.cwd();
  if (options.config !== undefined)
    throw new UsageError('A file named by --config needs no trust. `tooldock trust` is for the current folder.');
  if (options.list) return list(options);
  if (options.revoke) return revoke(folder, names, options);

  const notices: string[] = [];
  const items = await reviewFolder(folder, notices);
  notices.forEach(note);
  requireKnown(
    names,
    items.map(({ name }) => name),
    'server or base URL',
  );
  const pending = items.filter(
    ({ name, status }) => status !== 'trusted' && (names.length === 0 || names.includes(name)),
  );
  const asks = pending.length > 0 && process.stdin.isTTY && !options.yes && !options.dryRun;
  // What is shown must be beside the question, wherever stdout leads.
  if (asks) note(pending.map(describe).join('\n'));
  else if (!options.json && pending.length > 0) print(`${pending.map(describe).join('\n')}\n`);
  if (asks && !(await confirm(`Trust ${pending.length === 1 ? 'this' : 'these'} in ${visible(folder)}? [y/N] `))) {
    throw new Error('Nothing was trusted.');
  }
  if (pending.length > 0 && !options.dryRun) {
    // The hashes are of what was shown: a file that changed in the meantime is not covered.
    await updateGrants(folder, (grants) => ({
      ...grants,
      ...Object.fromEntries(pending.map(({ id, hash }) => [id, hash])),
    }));
  }

  if (options.json) {
    printJson({
      folder,
      dryRun: options.dryRun ?? false,
      trusted: pending.map(({ name, definition, effects }) => ({ name, definition, effects })),
    });
  } else if (items.length === 0)
    print('Nothing to trust: this folder has no servers in .mcp.json and no base URL in .env.');
  else if (pending.length === 0) print('Already trusted.');
  else if (options.dryRun) print('Nothing was trusted. Run `tooldock trust` to allow the above.');
  else print('Trusted. Any change to the above needs trust again; `tooldock trust --revoke` withdraws it.');
}
