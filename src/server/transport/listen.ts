import { createServer, type Server } from 'node:http';
import { type AddressInfo, Server as SocketServer } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { LocalError, UsageError } from '../../platform/errors.js';
import { isLoopback } from '../../platform/http.js';
import type { Service } from '../../rpc/service.js';
import { Endpoint } from './endpoint.js';
import { listSetting } from './list-setting.js';
import type { ServeOptions, Serving } from './options.js';

/** Longer than the 60 s of common proxies, so that they never reuse a connection just as we close it. */
const IDLE_CONNECTION_TIMEOUT = 75_000;
const TCP_PROBE_DELAY = 60_000;
/** Node's default length of the queue of connections. */
const BACKLOG = 511;

function listen(server: Server, port: number, host: string): Promise<void> {
  return new Promise((resolve, reject) => {
    // Once listening, errors are those of one connection that could not be accepted.
    server.on('error', (cause: NodeJS.ErrnoException) => {
      const why = cause.code === 'EADDRINUSE' ? 'it is in use. Choose another port.' : cause.message;
      reject(new LocalError('start_failed', `Cannot listen on ${host} port ${port}: ${why}`, { cause }));
    });
    server.listen(port, host, resolve);
  });
}

/** Connections that the system has queued would be reset, so they are taken first: one in each turn of the loop. */
async function stopListening(server: Server): Promise<void> {
  let arrived = true;
  server.on('connection', () => {
    arrived = true;
  });
  await nextTurn();
  for (let turn = 0; arrived && turn < BACKLOG; turn++) {
    arrived = false;
    await nextTurn();
  }
  // The HTTP server's own close() would also cut connections whose response is still on its way.
  SocketServer.prototype.close.call(server);
}

export async function serveHttp(service: Service, options: ServeOptions): Promise<Serving> {
  const { port = 0, host = '127.0.0.1' } = options;
  if (!Number.isInteger(port) || port < 0 || port > 65535) {
    throw new UsageError(`port must be a whole number from 0 to 65535, not ${port}`);
  }
  const wide = !isLoopback(host);
  if (wide && !options.auth && options.allowUnauthenticated !== true) {
    throw new UsageError(
      `Listening on "${host}" would let anyone on the network call this server. Set auth, or allowUnauthenticated.`,
    );
  }
  const ownName = /^[\w.-]+$/.test(host) ? [host] : [];
  const allowedHosts = [...ownName, ...listSetting('allowedHosts', options.allowedHosts)];
  const endpoint = new Endpoint(service, { ...options, allowedHosts }, wide ? 'wide' : 'loopback');
  const server = createServer(
    { keepAliveTimeout: IDLE_CONNECTION_TIMEOUT, keepAlive: true, keepAliveInitialDelay: TCP_PROBE_DELAY },
    (request, response) => endpoint.node(request, response),
  );
  await listen(server, port, host);

  let onClosed: () => void;
  const closed = new Promise<void>((resolve) => {
    onClosed = resolve;
  });
  const shutDown = async (): Promise<void> => {
    await stopListening(server);
    await endpoint.close();
    server.close().closeAllConnections();
    onClosed();
  };
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= shutDown();
    return closing;
  };

  const bound = server.address() as AddressInfo;
  const name = ['0.0.0.0', '::'].includes(bound.address) ? '127.0.0.1' : host.includes(':') ? `[${host}]` : host;
  const url = `http://${name}:${bound.port}/mcp`;
  return { url, closed, close, [Symbol.asyncDispose]: close, stats: () => endpoint.stats() };
}
