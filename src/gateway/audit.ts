import { McpError } from '../protocol/errors.js';
import { knownMethod, type Outcome } from './metrics.js';
import type { Visit } from './visit.js';

/** One line of the audit log. Nothing in it is text that a caller or a result could fill. */
export interface AuditEntry {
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

export function auditEntry(visit: Visit, outcome: Outcome, milliseconds: number, error: unknown): AuditEntry {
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
