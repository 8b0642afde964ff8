// Starts a server so that it, and everything it starts, can be ended.
import { type ChildProcessWithoutNullStreams, execFile, spawn } from 'node:child_process';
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

/** Whether the group still had a member. */
function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

async function groupEnds(child: Child, group: number, limit: number): Promise<boolean> {
  for (const deadline = performance.now() + limit; performance.now() < deadline; await pause(child, POLL_INTERVAL)) {
    if (!signalGroup(group, 0)) return true;
  }
  return false;
}

/** Ends its input, then asks, then forces. */
export async function endTree(child: Child): Promise<void> {
  const { pid } = child;
  if (pid === undefined) return;
  child.stdin.end();
  if (!hasExited(child)) await pause(child, GRACE_AFTER_INPUT_ENDS);
  if (!WINDOWS) {
    if (signalGroup(pid, 'SIGTERM') && !(await groupEnds(child, pid, GRACE_AFTER_TERM))) {
      signalGroup(pid, 'SIGKILL');
      await groupEnds(child, pid, GRACE_AFTER_INPUT_ENDS);
    }
    forgetGroup(pid);
  } else if (!hasExited(child)) {
    await new Promise((resolve) =>
      execFile('taskkill', ['/pid', String(pid), '/T', '/F'], { windowsHide: true }, resolve),
    );
  }
  for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
}
