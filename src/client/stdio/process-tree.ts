// Starts a server so that it, and everything it starts, can be ended.
import { type ChildProcessWithoutNullStreams, execFile, spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { ProcessTarget } from '../../platform/targets.js';
import { forgetGroup, startWatchdog, watchGroup } from './watchdog.js';

const WINDOWS = process.platform === 'win32';
const GRACE_AFTER_INPUT_ENDS = 500;
const GRACE_AFTER_TERM = 1500;
const POLL_INTERVAL = 20;

export type Child = ChildProcessWithoutNullStreams;

export function startTree({ command, args = [], cwd }: ProcessTarget, env: NodeJS.ProcessEnv): Child {
  let child: Child | undefined;
  if (WINDOWS) {
    // It finds `npx.cmd` for `npx`, and quotes arguments for batch files.
    const crossSpawn = createRequire(import.meta.url)('cross-spawn') as typeof spawn;
    child = crossSpawn(command, args, { cwd, env, windowsHide: true });
  } else {
    startWatchdog();
    try {
      child = spawn(command, args, { cwd, env, detached: true });
    } finally {
      watchGroup(child?.pid);
    }
  }
  // Only calls in flight keep this process alive, so a script that forgets close() still exits.
  child.unref();
  for (const pipe of [child.stdin, child.stdout, child.stderr]) (pipe as Socket | null)?.on('error', () => {}).unref();
  return child;
}

const hasExited = (child: Child): boolean => child.exitCode !== null || child.signalCode !== null;

/** Waits until the child exits, if it still runs, but no longer than `limit`. */
function pause(child: Child, limit: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(done, limit);
    function done(): void {
      clearTimeout(timer);
      child.off('exit', done);
      resolve();
    }
    child.on('exit', done);
  });
}

/** A process and its descendants, any of which may lead a group of its own. Only Linux lists them. */
function familyOf(pid: number): number[] {
  try {
    const tasks = `/proc/${pid}/task`;
    const children = readdirSync(tasks).map((task) => readFileSync(`${tasks}/${task}/children`, 'utf8'));
    return [pid, ...(children.join(' ').match(/\d+/g) ?? []).flatMap((child) => familyOf(Number(child)))];
  } catch {
    return [pid];
  }
}

/** The groups that still had a member. */
function signalGroups(groups: number[], signal: NodeJS.Signals | 0): number[] {
  return groups.filter((group) => {
    try {
      return process.kill(-group, signal);
    } catch {
      return false;
    }
  });
}

/** Signals the groups, and gives those that are still there after `limit`. */
async function survivors(child: Child, groups: number[], signal: NodeJS.Signals, limit: number): Promise<number[]> {
  let left = signalGroups(groups, signal);
  for (const deadline = performance.now() + limit; left.length > 0 && performance.now() < deadline; ) {
    await pause(child, POLL_INTERVAL);
    left = signalGroups(left, 0);
  }
  return left;
}

/** Ends its input, then asks, then forces. */
export async function endTree(child: Child): Promise<void> {
  const { pid } = child;
  if (pid === undefined) return;
  // Once the server has left, nothing says whose its children were.
  const groups = WINDOWS || hasExited(child) ? [pid] : familyOf(pid);
  child.stdin.end();
  if (!hasExited(child)) await pause(child, GRACE_AFTER_INPUT_ENDS);
  if (!WINDOWS) {
    const stubborn = await survivors(child, groups, 'SIGTERM', GRACE_AFTER_TERM);
    await survivors(child, stubborn, 'SIGKILL', GRACE_AFTER_INPUT_ENDS);
    forgetGroup(pid);
  } else if (!hasExited(child)) {
    await new Promise((resolve) =>
      execFile('taskkill', ['/pid', String(pid), '/T', '/F'], { windowsHide: true }, resolve),
    );
  }
  for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
}
