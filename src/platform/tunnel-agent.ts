import type { ClientRequest } from 'node:http';
import type { Socket } from 'node:net';
import { HttpsProxyAgent } from 'https-proxy-agent';

const WATCH_INTERVAL = 100;

type ConnectOptions = Parameters<HttpsProxyAgent<string>['connect']>[1];

/** Node tells a request with no socket yet of neither abort nor timeout, so a silent proxy would hold it for ever. */
export class TunnelAgent extends HttpsProxyAgent<string> {
  override async connect(request: ClientRequest & { timeout?: number }, options: ConnectOptions): Promise<Socket> {
    const stop = new AbortController();
    const deadline = performance.now() + (request.timeout || Infinity);
    const watch = setInterval(() => {
      if (performance.now() > deadline) request.emit('timeout');
      if (request.destroyed) stop.abort();
    }, WATCH_INTERVAL).unref();
    // The base class reads these options before it first waits.
    Object.assign(this.connectOpts, { signal: stop.signal });
    try {
      return await super.connect(request, options);
    } finally {
      clearInterval(watch);
    }
  }
}
