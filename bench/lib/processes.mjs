import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const benchPath = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
export const contender = (name) => benchPath(`contenders/${name}.mjs`);
export const cli = benchPath('../dist/cli.cjs');

export const scratch = mkdtempSync(join(tmpdir(), 'tooldock-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

/** No keys, no user config, and no NODE_EXTRA_CA_CERTS, which triples Node's start-up. */
const environment = { PATH: process.env.PATH, HOME: scratch, TOOLDOCK_HOME: scratch };

export function startNode(args, env = {}, stdio = ['pipe', 'pipe', 'inherit']) {
  return spawn(process.execPath, args, { cwd: scratch, env: { ...environment, ...env }, stdio });
}

export async function stop(child) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill('SIGKILL');
  await once(child, 'exit');
}

/** Runs a script to its end, and gives its stdout and how many milliseconds it took. */
export async function runNode(args, env) {
  const started = performance.now();
  const child = startNode(args, env, ['ignore', 'pipe', 'pipe']);
  const hung = setTimeout(() => child.kill('SIGKILL'), 120_000);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  clearTimeout(hung);
  if (status !== 0) throw new Error(`${args.join(' ')} exited with ${status}:\n${stderr}`);
  return { stdout, stderr, time: performance.now() - started };
}

/** In MB. Linux keeps the peak; elsewhere the present size has to do. */
export function peakMemory({ pid }) {
  if (process.platform !== 'linux') return Number(execFileSync('ps', ['-o', 'rss=', '-p', `${pid}`])) / 1024;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

export function writeConfig(name, mcpServers) {
  const path = join(scratch, `${name}.json`);
  writeFileSync(path, JSON.stringify({ mcpServers, imports: [] }));
  return path;
}

/** Starts a script on a free loopback port, runs `work` once it listens, and stops it. */
export async function withListener(argsFor, env, work) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  const child = startNode(argsFor(String(port)), env, ['ignore', 'ignore', 'ignore']);
  try {
    for (let listening = false; !listening; await sleep(20)) {
      if (child.exitCode !== null) throw new Error(`${argsFor(port).join(' ')} exited with ${child.exitCode}`);
      const socket = connect(port, '127.0.0.1');
      listening = await once(socket, 'connect').then(Boolean, () => false);
      socket.destroy();
    }
    return await work(port, child);
  } finally {
    await stop(child);
  }
}
