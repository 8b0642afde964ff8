import type { Service } from '../../rpc/service.js';
import type { Endpoint } from './endpoint.js';
import type { HttpHandler, HttpOptions, ServeOptions, Serving } from './options.js';
import { serveStdio } from './stdio.js';

export { RedisState, type RedisStateOptions } from '../../platform/redis-state.js';
export { BusyError } from '../../rpc/busy.js';
export type { ServeLimits } from '../../rpc/serve-limits.js';
export type * from './options.js';

/** Serves stdio, or with `port` both eras of Streamable HTTP at `/mcp` and HTTP+SSE at `/sse`. */
export async function serve(service: Service, options: ServeOptions = {}): Promise<Serving> {
  if (options.port === undefined) return serveStdio(service, options);
  return (await import('./listen.js')).serveHttp(service, options);
}

/** For mounting in a framework: a path that ends in `/sse` is HTTP+SSE, and any other is Streamable HTTP. */
export function createHttpHandler(service: Service, options: HttpOptions = {}): HttpHandler {
  let endpoint: Endpoint | undefined;
  // Unless a request is already waiting for this, wrong options stop the program as it starts.
  const loading = import('./endpoint.js').then((module) => {
    endpoint = new module.Endpoint(service, options);
    return endpoint;
  });
  return {
    fetch: async (request) => (endpoint ?? (await loading)).fetch(request),
    node(request, response, parsedBody) {
      if (endpoint) endpoint.node(request, response, parsedBody);
      else {
        loading.then(
          (loaded) => loaded.node(request, response, parsedBody),
          (error) => {
            console.error(error);
            response.writeHead(500).end();
          },
        );
      }
    },
    close: async () => (await loading).close(),
    stats: () => endpoint?.stats() ?? { inFlight: 0, sessions: 0, streams: 0, closing: false },
  };
}
