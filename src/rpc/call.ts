import type { Params, Result } from '../protocol/types.js';
import type { RequestOptions } from './connection.js';

/** A request in flight. */
export class Call {
  readonly id: number;
  readonly method: string;
  readonly params: Params;
  readonly options: RequestOptions;
  readonly resolve: (result: Result) => void;
  readonly reject: (error: unknown) => void;
  readonly timeout: number;
  readonly maxTotalTimeout: number;
  readonly started: number;
  lastActivity: number;
  /** Questions that a person is answering for it. Meanwhile, silence is not the server's fault. */
  holds = 0;
  settled = false;
  /** Set by a transport that has something to release when the call ends, however it ends. */
  onSettled: (() => void) | undefined;
  onAbort: (() => void) | undefined;

  constructor(
    id: number,
    method: string,
    params: Params,
    options: RequestOptions,
    limits: { timeout: number; maxTotalTimeout: number },
    resolve: (result: Result) => void,
    reject: (error: unknown) => void,
  ) {
    this.id = id;
    this.method = method;
    this.params = params;
    this.options = options;
    this.resolve = resolve;
    this.reject = reject;
    this.timeout = options.timeout ?? limits.timeout;
    this.maxTotalTimeout = options.maxTotalTimeout ?? limits.maxTotalTimeout;
    this.started = this.lastActivity = performance.now();
  }

  get deadline(): number {
    const ceiling = this.started + this.maxTotalTimeout;
    return this.holds > 0 ? ceiling : Math.min(ceiling, this.lastActivity + this.timeout);
  }

  /** For messages, such as `tools/call "add"`. */
  get label(): string {
    const subject = this.params.name ?? this.params.uri;
    return typeof subject === 'string' ? `${this.method} "${subject}"` : this.method;
  }
}
