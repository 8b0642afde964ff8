// A real Redis, real server processes, and a round-robin proxy in front of them, all on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Agent, createServer, request } from 'node:http';
import { onTestFinished } from 'vitest';
import { startScript, until } from '../serving/wire.js';
import { fixture, scratch } from '../support/command.js';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export async function startRedis(settings = []) {
  const port = await freePort();
  let child;
  const start = async () => {
    let output = '';
    child = spawn('redis-server', [
      '--port',
      `${port}`,
      '--bind',
      '127.0.0.1',
      '--save',
      '',
      '--dir',
      scratch(),
      ...settings,
    ]);
    child.stdout.on('data', (text) => {
      output += text;
    });
    await once(child, 'spawn');
    await until(() => output.includes('Ready to accept connections'));
  };
  await start();
  onTestFinished(() => void child.kill('SIGKILL'));
  const stop = () => child.kill('SIGKILL') && once(child, 'exit');
  return { url: `redis://127.0.0.1:${port}`, start, stop, signal: (name) => child.kill(name) };
}

const startReplica = (options) => startScript([fixture('serve-workshop.mjs'), JSON.stringify({ port: 0, ...options })]);

/** Like nginx by default: it keeps connections open, and tries the next replica only if one refuses to connect. */
async function startProxy(urls) {
  const agent = new Agent({ keepAlive: true });
  let turn = 0;
  const server = createServer(async (incoming, outgoing) => {
    const body = Buffer.concat(await incoming.toArray().catch(() => []));
    const first = turn++;
    const attempt = (tried) => {
      const target = new URL(incoming.url, urls[(first + tried) % urls.length]);
      const upstream = request(target, { method: incoming.method, headers: incoming.headers, agent }, (response) => {
        const { connection: _, ...headers } = response.headers;
        outgoing.writeHead(response.statusCode, headers).flushHeaders();
        response.on('error', () => outgoing.destroy()).pipe(outgoing);
      });
      upstream.on('error', (error) =>
        error.syscall === 'connect' && tried < urls.length ? attempt(tried + 1) : outgoing.destroy(),
      );
      outgoing.on('close', () => outgoing.writableEnded || upstream.destroy());
      upstream.end(body);
    };
    attempt(0);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, cut: () => server.closeAllConnections() };
}

export async function startCluster(options = {}) {
  const redis = await startRedis();
  const [a, b, c] = await Promise.all(
    ['a', 'b', 'c'].map((replica) => startReplica({ redis: redis.url, replica, ...options })),
  );
  return { redis, a, b, c, ...(await startProxy([a.url, b.url, c.url])) };
}
