import { join } from 'node:path';
import { messageOf } from '../platform/errors.js';
import { readEnvFile } from './text.js';

/** What no folder may set, trusted or not. */
const FORBIDDEN = /^TOOLDOCK_(?!MODEL$|API_KEY$)|_proxy$/i;

export const folderEnvFile = (folder: string): string => join(folder, '.env');

/** The folder's `.env`. One that cannot be read costs only itself, since it may belong to another program. */
export async function readFolderEnv(folder: string, notices: string[]): Promise<Map<string, string>> {
  try {
    const variables = (await readEnvFile(folderEnvFile(folder))) ?? [];
    return new Map([...variables].filter(([name]) => !FORBIDDEN.test(name)));
  } catch (error) {
    notices.push(messageOf(error));
    return new Map();
  }
}
