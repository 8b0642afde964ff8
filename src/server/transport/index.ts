import type { Service } from '../../rpc/service.js';
import type { HttpHandler, HttpOptions, ServeOptions, Serving } from './options.js';
import { serveStdio } from './stdio.js';

export { BusyError } from '../../rpc/busy.js';
export type { ServeLimits } from '../../rpc/serve-limits.js';
export type * from './options.js';

/** Serves stdio, or with `port` both eras of Streamable HTTP at `/mcp` and HTTP+SSE at `/sse`. */
export async function serve(service: Service, options: ServeOptions = {}): Promise<Serving> {
  if (options.port !== undefined) throw new Error('HTTP is not available in this build');
  return serveStdio(service, options);
}

export function createHttpHandler(_service: Service, _options: HttpOptions = {}): HttpHandler {
  throw new Error('HTTP is not available in this build');
}
