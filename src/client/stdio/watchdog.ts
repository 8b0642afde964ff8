// A killed host runs no clean-up, so a small shell outlives it and ends its servers' process groups.
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';

/**
 * Each line lists the live groups. When its input ends, they and their descendants' groups get 0.5 s to leave,
 * then TERM, then KILL.
 */
const SCRIPT = `
while read -r line; do groups=$line; done
descend() {
  for list in /proc/$1/task/*/children; do
    children=; read -r children < "$list"
    for child in $children; do groups="$groups $child"; descend "$child"; done
  done
}
for group in $groups; do descend "$group"; done
signal() { found=1; for group in $groups; do kill -s "$1" -- "-$group" && found=0; done; return $found; }
for step in 0 0 0 0 0 TERM 0 0 0 0 0 0 0 0 0; do signal $step || exit 0; sleep 0.1; done
signal KILL`;

const groups = new Set<number>();
let input: Socket | undefined;

/** Call before spawning, so that a server is watched from its first moment. */
export function startWatchdog(): void {
  if (input) return;
  const watchdog = spawn('/bin/sh', ['-c', SCRIPT, 'tooldock-watchdog'], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    cwd: '/',
    env: { PATH: process.env.PATH ?? '/usr/bin:/bin' },
  });
  const opened = watchdog.stdin as Socket;
  const forget = (): void => {
    if (input === opened) input = undefined;
  };
  watchdog.on('error', forget).on('exit', forget).unref();
  input = opened.on('error', forget).unref();
}

function report(): void {
  input?.write(`${[...groups].join(' ')}\n`);
  if (groups.size > 0) return;
  input?.end();
  input = undefined;
}

export function watchGroup(group: number | undefined): void {
  if (group !== undefined) groups.add(group);
  report();
}

export function forgetGroup(group: number): void {
  groups.delete(group);
  report();
}
