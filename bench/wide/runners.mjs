// A case is [title, [small, large], { contender: async (size) => milliseconds }].
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { benchPath, runNode, scratch, withListener } from '../lib/processes.mjs';
import { toolsOf } from './samples.mjs';

export const SERVER = benchPath('wide/server.mjs');
export const TOOL_COUNTS = [500, 5000];
export const BYTES = [5e6, 5e7];

/** The SDKs refuse more than 10 MB on stdio unless told otherwise. */
export const MAX_BUFFER = 2 ** 27;

export const each = (names, make) => Object.fromEntries(names.map((name) => [name, make(name)]));
export const guarded = (args, env) => runNode(['--require', benchPath('lib/preload.cjs'), ...args], env);
export const onStdio = (library, env) => ({ command: process.execPath, args: [SERVER, library], env });
export const onHttp = (library, env, work) => withListener((port) => [SERVER, library, port], env, work);

export async function runJob(job, env) {
  return Number((await guarded([benchPath('wide/job.mjs'), JSON.stringify(job)], env)).stdout);
}

/** The environment that gives the server `count` more tools. */
export function withTools(count) {
  const TOOLS = join(scratch, `tools-${count}.json`);
  writeFileSync(TOOLS, JSON.stringify(toolsOf('en', count)));
  return { TOOLS };
}
