// "Always" approvals on disk: a file for each server and tool, so that processes never write over each other's.
import { readdirSync, rmSync, statSync } from 'node:fs';
import { UsageError } from '../platform/errors.js';
import { readTextIfPresent, writeAtomically } from '../platform/files.js';
import { homePath } from '../platform/home.js';
import { isObject, type JsonObject, parseJson, stringifyJson } from '../platform/json.js';
import { didYouMean } from '../platform/suggest.js';

const VERSION = 1;

export interface StoredApproval {
  server: string;
  tool: string;
}

export async function approvalPath(key: string): Promise<string> {
  const { createHash } = await import('node:crypto');
  return homePath('data', 'approvals', `${createHash('sha256').update(key).digest('hex').slice(0, 32)}.json`);
}

/** `tool` is the definition that was approved. A file that cannot be read approves nothing. */
export function readApproval(path: string): { server: string; tool: JsonObject } | undefined {
  try {
    const stored = parseJson(readTextIfPresent(path) ?? 'null');
    if (!isObject(stored) || stored.version !== VERSION || !isObject(stored.tool)) return undefined;
    return { server: String(stored.server), tool: stored.tool };
  } catch {
    return undefined;
  }
}

export const writeApproval = (path: string, server: string, tool: unknown): Promise<void> =>
  writeAtomically(path, stringifyJson({ version: VERSION, server, tool }, 2));

export const approvalName = ({ server, tool }: StoredApproval): string => `${server}.${tool}`;

function approvalFiles(): (StoredApproval & { path: string })[] {
  const folder = homePath('data', 'approvals');
  const names = statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder) : [];
  return names.flatMap((name) => {
    const path = homePath('data', 'approvals', name);
    const stored = readApproval(path);
    return stored ? { path, server: stored.server, tool: String(stored.tool.name) } : [];
  });
}

/** A server that has had several commands or credentials has a file for each. */
function distinct(approvals: StoredApproval[]): StoredApproval[] {
  const byName = new Map(approvals.map(({ server, tool }) => [stringifyJson([server, tool]), { server, tool }]));
  return [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, approval]) => approval);
}

/** The tools that the user has allowed always. */
export const listApprovals = (): StoredApproval[] => distinct(approvalFiles());

/** Takes `SERVER` or `SERVER.TOOL`, and returns what it revoked. Agents that are running ask again from now on. */
export function revokeApprovals(name: string): StoredApproval[] {
  const files = approvalFiles();
  const named = files.filter((file) => file.server === name || approvalName(file) === name);
  if (named.length === 0) {
    const known = files.flatMap((file) => [file.server, approvalName(file)]);
    const next =
      (name && didYouMean(name, known)) || ' Give SERVER or SERVER.TOOL, as "tooldock approvals" lists them.';
    throw new UsageError(`There is no approval of "${name}".${next}`);
  }
  for (const { path } of named) rmSync(path, { force: true });
  return distinct(named);
}
