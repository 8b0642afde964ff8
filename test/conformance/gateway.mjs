// The gateway in front of the suite's server: `node gateway.mjs modern|legacy` prints its URL.
// With `handshake-only`, this is that server instead, behind a pipe that refuses the probe as an older server would.
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const server = [here('server.mjs'), '--stdio'];
const [role] = process.argv.slice(2);

if (role === 'handshake-only') {
  const child = spawn(process.execPath, server, { stdio: ['pipe', 'pipe', 'inherit'] });
  child.stdout.pipe(process.stdout);
  for await (const line of createInterface(process.stdin)) {
    const { id, method } = JSON.parse(line);
    if (method !== 'server/discover') child.stdin.write(`${line}\n`);
    else console.log(JSON.stringify({ jsonrpc: '2.0', id, error: { code: -32601, message: 'Method not found' } }));
  }
  child.stdin.end();
} else {
  // The suite leaves questions unanswered, and each keeps a process of an older server until it expires.
  const upstream =
    role === 'legacy' ? { args: [here('gateway.mjs'), 'handshake-only'], maxProcesses: 12 } : { args: server };
  const config = join(process.env.TOOLDOCK_HOME, 'gateway.json');
  writeFileSync(config, JSON.stringify({ mcpServers: { suite: { command: process.execPath, ...upstream } } }));
  const args = [here('../../dist/cli.cjs'), 'serve', '--config', config, '--port', '0', '--no-auth'];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'inherit', 'pipe'] });
  process.on('SIGTERM', () => child.kill());
  createInterface(child.stderr).on('line', (line) => line.startsWith('Serving') && console.log(line));
}
