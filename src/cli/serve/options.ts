import { UsageError } from '../../platform/errors.js';
import { isLoopback } from '../../platform/http.js';
import type { GlobalOptions } from '../options.js';

export interface ServeFlags extends GlobalOptions {
  port?: number;
  host?: string;
  /** False with `--no-auth`. */
  auth: boolean;
  allowHost?: string[];
  allowOrigin?: string[];
  search?: boolean;
  redis?: string;
  audit?: string;
}

export function checkFlags({ port, host, auth, allowHost, allowOrigin, redis }: ServeFlags): void {
  const forHttp = { '--host': host, '--allow-host': allowHost, '--allow-origin': allowOrigin, '--redis': redis };
  const [stray] = Object.entries(forHttp).find(([, value]) => value !== undefined) ?? [];
  if (port === undefined && stray) throw new UsageError(`${stray} is for HTTP, so it needs --port.`);
  if (!auth && host !== undefined && !isLoopback(host)) {
    throw new UsageError(
      `--no-auth works on loopback only: on "${host}", anyone on the network could call the servers.`,
    );
  }
}
