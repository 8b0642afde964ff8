import { editConfig } from '../../config/edit/editor.js';
import { projectConfigFile, readProject, serverGrant } from '../../config/load.js';
import { revokeGrants } from '../../config/trust.js';
import { UsageError } from '../../platform/errors.js';
import { didYouMean } from '../../platform/suggest.js';
import { print, printJson } from '../output.js';
import { chosenFile, type FileOptions } from './shared.js';

/** Removes all of the names, or none if one is unknown. */
export async function remove(names: string[], options: FileOptions): Promise<void> {
  const [file, cwd] = [chosenFile(options), process.cwd()];
  await editConfig(file, async (draft) => {
    for (const name of new Set(names)) {
      if (!draft.source.entries.has(name)) {
        const inProject = (await readProject(cwd).catch(() => undefined))?.entries.has(name);
        const hint = inProject
          ? " It is in this folder's .mcp.json: add --project."
          : didYouMean(name, draft.source.entries.keys());
        throw new UsageError(`${file} has no server "${name}".${hint}`);
      }
      await draft.remove(name);
    }
  });
  if (file === projectConfigFile(cwd)) await revokeGrants(cwd, names.map(serverGrant));
  if (options.json) printJson({ file, removed: names });
  else print(`Removed ${names.map((name) => `"${name}"`).join(', ')} from ${file}.`);
}
