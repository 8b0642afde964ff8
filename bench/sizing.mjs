// What one gateway replica spends on each kind of work: `node bench/sizing.mjs`. It needs Linux, and redis-server.
// CPU time for each call is the figure to size by, since it depends little on what else the machine is doing.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { driveHttp, LEGACY, MODERN } from './lib/drivers.mjs';
import { cli, contender, peakMemory, scratch, stop, withListener } from './lib/processes.mjs';
import { rateOf } from './lib/rate.mjs';

const LANES = 32;
const TOKEN = 'sizing-token';
const TICK = 1e6 / Number(execFileSync('getconf', ['CLK_TCK']));

const LOADS = {
  'Stateless calls': {},
  'Handshake-era sessions': { version: LEGACY },
  'Stateless calls to an older server': { env: { ERA: 'legacy' } },
  'Stateless calls, 5,000 tools listed': { env: { TOOLS: '5000' } },
  'Stateless calls, audit log': { gateway: { audit: join(scratch, 'audit.jsonl') } },
  'Stateless calls, rate limit in Redis': { redis: true, grant: { rateLimit: '100000000/min' } },
  'Handshake-era sessions in Redis': { redis: true, version: LEGACY },
};

function cpuMicroseconds({ pid }) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * TICK;
}

async function startRedis() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const child = spawn('redis-server', ['--port', `${port}`, '--bind', '127.0.0.1', '--save', ''], { cwd: scratch });
  await new Promise((resolve, reject) => {
    child.on('error', reject).stdout.on('data', (text) => text.includes('Ready to accept') && resolve());
  });
  return { child, url: `redis://127.0.0.1:${port}` };
}

function measure({ version = MODERN, env, gateway, grant, redis }, redisUrl) {
  const config = join(scratch, 'sizing.json');
  const mcpServers = { bare: { command: process.execPath, args: [contender('server-bare')], env } };
  const settings = { ...gateway, tokens: { load: { token: TOKEN, ...grant } }, redis: redis && redisUrl };
  writeFileSync(config, JSON.stringify({ mcpServers, gateway: settings }));
  return withListener(
    (port) => [cli, 'serve', '--config', config, '--port', port],
    {},
    async (port, child) => {
      const add = await driveHttp(port, version, LANES, `authorization: Bearer ${TOKEN}\r\n`);
      await rateOf(LANES, add);
      let calls = 0;
      const before = cpuMicroseconds(child);
      const rate = await rateOf(LANES, (a, b) => {
        calls++;
        return add(a, b);
      });
      return [rate, (cpuMicroseconds(child) - before) / calls, peakMemory(child)];
    },
  );
}

const redis = await startRedis();
try {
  console.log('| Load | Calls a second | CPU for each call, µs | Peak memory, MB |\n|---|---|---|---|');
  for (const [name, load] of Object.entries(LOADS)) {
    const figures = (await measure(load, redis.url)).map((figure) => Math.round(figure).toLocaleString('en'));
    console.log(`| ${[name, ...figures].join(' | ')} |`);
  }
} finally {
  await stop(redis.child);
}
// The drivers' connections are still open.
process.exit();
