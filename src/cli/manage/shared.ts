import { resolve } from 'node:path';
import { projectConfigFile } from '../../config/load.js';
import { userConfigFile } from '../../config/owners.js';
import { UsageError } from '../../platform/errors.js';
import type { GlobalOptions } from '../options.js';

export interface FileOptions extends GlobalOptions {
  project?: boolean;
}

/** The file that a command edits. */
export function chosenFile({ config, project }: FileOptions): string {
  if (config !== undefined && project) throw new UsageError('--config and --project each choose a file. Give one.');
  if (project) return projectConfigFile(process.cwd());
  return config === undefined ? userConfigFile() : resolve(config);
}

export const commaSeparated = (values: string[] | undefined): string[] | undefined =>
  values?.flatMap((value) => value.split(',').map((word) => word.trim())).filter(Boolean);

/** One line with every control or invisible character spelled out, so that nothing in it can hide or pose as output. */
export const visible = (text: string): string =>
  text.replace(
    /[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
