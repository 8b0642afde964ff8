// What a remote caller may read of a failure. The full text can hold a server's stderr, paths and addresses.

import type { Mask } from '../client/secrets.js';
import { linksIn } from '../legacy/links.js';
import { LocalError, type LocalErrorCode } from '../platform/errors.js';
import { isObject } from '../platform/json.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { Result } from '../protocol/types.js';

const WHAT_HAPPENED: Record<LocalErrorCode, string> = {
  start_failed: 'could not start',
  closed: 'stopped',
  timeout: 'took too long (settings: timeout, maxTotalTimeout, startTimeout)',
  limit: 'sent more than the gateway takes (settings: maxMessageBytes, maxDepth)',
  network: 'could not be reached',
  unauthorized: "refused the gateway's own credentials",
  bad_response: 'gave an answer that could not be used',
  unsupported: 'does not support this',
};
/** From an upstream, these are about the gateway's request, not the caller's. */
const ABOUT_THE_HOP: number[] = [ErrorCode.HeaderMismatch, ErrorCode.UnsupportedProtocolVersion];

/** An upstream's refusal, without the credentials that it may quote. */
export function maskedRefusal(error: McpError, mask: Mask): McpError {
  const code = ABOUT_THE_HOP.includes(error.code) ? ErrorCode.InternalError : error.code;
  // Links are meant for the caller, and must work.
  return new McpError(code, mask(error.reason), linksIn(error) ? error.data : mask(error.data));
}

/** A task's state without the credentials that its failure may quote. */
export function maskedTask(task: Result, mask: Mask): Result {
  const result = isObject(task.result) && task.result.isError ? mask(task.result) : task.result;
  return { ...task, statusMessage: mask(task.statusMessage), error: mask(task.error), result };
}

export function publicFailure(error: unknown): McpError {
  const local = error instanceof LocalError ? error : undefined;
  const what =
    local?.server === undefined ? 'The gateway could not serve this' : `${local.server} ${WHAT_HAPPENED[local.code]}`;
  const outcome = local?.outcomeUnknown ? ' The request was sent, so its outcome is unknown.' : '';
  const data = local?.outcomeUnknown ? { outcomeUnknown: true } : undefined;
  return new McpError(ErrorCode.InternalError, `${what}.${outcome} The gateway's log has the cause.`, data);
}
