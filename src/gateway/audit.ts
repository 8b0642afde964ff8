import { McpError } from '../protocol/errors.js';
import { knownMethod, type Outcome } from './metrics.js';
import type { Visit } from './visit.js';

const REFUSAL_WINDOW = 1000;

/** One line of the audit log. Nothing in it is text that a caller or a result could fill. */
export type AuditEntry = RequestEntry | RefusalEntry;

/** Requests that the transport turned away. `time` is that of the first. */
interface RefusalEntry extends Pick<RequestEntry, 'v' | 'time' | 'caller'> {
  outcome: 'refused';
  status: number;
  count: number;
}

interface RequestEntry {
  v: 1;
  time: string;
  /** The token's name or the JWT's subject. */
  caller?: string;
  method: string;
  server?: string;
  /** A listed tool, prompt or resource. */
  name?: string;
  outcome: Outcome;
  code?: number;
  ms: number;
  traceId?: string;
}

export function auditEntry(visit: Visit, outcome: Outcome, milliseconds: number, error: unknown): RequestEntry {
  const { method, params } = visit.request;
  const traceparent = params._meta?.traceparent;
  return {
    v: 1,
    time: new Date().toISOString(),
    caller: visit.subject || undefined,
    method: knownMethod(method),
    server: visit.server,
    name: visit.target,
    outcome,
    code: error instanceof McpError ? error.code : undefined,
    ms: Math.round(milliseconds * 10) / 10,
    traceId: typeof traceparent === 'string' ? /^[\da-f]{2}-([\da-f]{32})-/.exec(traceparent)?.[1] : undefined,
  };
}

/** Refusals cost their sender nothing, not even a token, so like ones share a line and cannot fill the disk. */
export class RefusalTally {
  readonly #write: (entry: AuditEntry) => void;
  readonly #entries = new Map<string, RefusalEntry>();

  constructor(write: (entry: AuditEntry) => void) {
    this.#write = write;
  }

  add(status: number, caller: string | undefined): void {
    if (this.#entries.size === 0) setTimeout(() => this.flush(), REFUSAL_WINDOW).unref();
    const key = `${status} ${caller ?? ''}`;
    const entry = this.#entries.get(key);
    if (entry) entry.count++;
    else this.#entries.set(key, { v: 1, time: new Date().toISOString(), caller, outcome: 'refused', status, count: 1 });
  }

  flush(): void {
    for (const entry of this.#entries.values()) this.#write(entry);
    this.#entries.clear();
  }
}
