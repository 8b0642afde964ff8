import { spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const cli = join(root, 'dist/cli.cjs');
export const fixture = (name) => join(root, 'test/fixtures', name);

const testHome = process.env.TOOLDOCK_HOME;
/** A new empty folder, removed when the test file ends. */
export const scratch = () => mkdtempSync(join(testHome, 'scratch-'));

/** Starts a Node script. `done` gives its exit status and output. */
export function startNode(args, { env = {}, cwd = scratch(), input = '', keepInput = false } = {}) {
  // Loading extra certificates triples Node's start-up, and loopback needs none.
  const child = spawn(process.execPath, args, { cwd, env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {});
  if (!keepInput) child.stdin.end(input);
  const done = new Promise((resolve) => child.on('close', (status, signal) => resolve({ status, signal, ...output })));
  return { child, output, done };
}

export const runNode = (args, options) => startNode(args, options).done;
export const startCommand = (args, options) => startNode([cli, ...args], options);
export const runCommand = (args, options) => startCommand(args, options).done;
