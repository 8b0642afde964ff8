import { McpError } from '../protocol/errors.js';

/**
 * Refuses a request that has not run and may be sent again later. HTTP answers with `status` and `Retry-After`;
 * elsewhere, `status` is the JSON-RPC error code.
 */
export class BusyError extends McpError {
  override name = 'BusyError';
  /** 429: this caller is past its limit. 503: the server is. */
  readonly status: 429 | 503;
  readonly retryAfterSeconds: number;

  constructor(status: 429 | 503, reason: string, retryAfterSeconds = 1) {
    super(status, reason, { retryAfterSeconds: Math.ceil(retryAfterSeconds) });
    this.status = status;
    this.retryAfterSeconds = Math.ceil(retryAfterSeconds);
  }
}
