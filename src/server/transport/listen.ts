import { createServer, type Server } from 'node:http';
import { type AddressInfo, Server as SocketServer } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { LocalError, UsageError } from '../../platform/errors.js';
import { isLoopback } from '../../platform/http.js';
import { isReplicated } from '../../platform/shared-state.js';
import type { Service } from '../../rpc/service.js';
import { Endpoint } from './endpoint.js';
import type { ServeOptions, Serving } from './options.js';

/** Longer than the 60 s of common proxies, so that they never reuse a connection just as we close it. */
const IDLE_CONNECTION_TIMEOUT = 75_000;
const TCP_PROBE_DELAY = 60_000;
/** For a load balancer to use up the connections that it still has to a replica that is leaving. */
const REPLICA_LINGER = 1000;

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
  const allowedHosts = [...ownName, ...(options.allowedHosts ?? [])];
  const endpoint = new Endpoint(service, { ...options, allowedHosts }, wide ? 'wide' : 'loopback');
  const server = createServer(
    { keepAliveTimeout: IDLE_CONNECTION_TIMEOUT, keepAlive: true, keepAliveInitialDelay: TCP_PROBE_DELAY },
    (request, response) => endpoint.node(request, response),
  );
  await listen(server, port, host);

  const closed = new Promise<void>((resolve) => server.once('drained', resolve));
  const shutDown = async (): Promise<void> => {
    // The HTTP server's own close() would also cut connections whose response is still on its way.
    SocketServer.prototype.close.call(server);
    endpoint.announceClosing();
    if (isReplicated(service.shared)) await delay(REPLICA_LINGER);
    await endpoint.close();
    server.close().closeAllConnections();
    server.emit('drained');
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
