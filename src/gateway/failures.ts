// What a remote caller may read of a failure. The full text can hold a server's stderr, paths and addresses.
import { LocalError, type LocalErrorCode } from '../platform/errors.js';
import { parseJson, stringifyJson } from '../platform/json.js';
import { maskSecrets } from '../platform/secrets.js';
import { ErrorCode, McpError } from '../protocol/errors.js';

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
export function maskedRefusal(error: McpError, secrets: string[]): McpError {
  if (error.server === undefined) return error;
  const code = ABOUT_THE_HOP.includes(error.code) ? ErrorCode.InternalError : error.code;
  return new McpError(
    code,
    maskSecrets(error.reason, secrets),
    secrets.length > 0 ? masked(error.data, secrets) : error.data,
  );
}

function masked(data: unknown, secrets: string[]): unknown {
  if (data === undefined) return undefined;
  const escaped = secrets.map((secret) => JSON.stringify(secret).slice(1, -1));
  try {
    return parseJson(maskSecrets(stringifyJson(data), escaped), Infinity);
  } catch {
    // The secret was a number in it.
    return undefined;
  }
}

export function publicFailure(error: unknown): McpError {
  const local = error instanceof LocalError ? error : undefined;
  const what =
    local?.server === undefined ? 'The gateway could not serve this' : `${local.server} ${WHAT_HAPPENED[local.code]}`;
  const outcome = local?.outcomeUnknown ? ' The request was sent, so its outcome is unknown.' : '';
  const data = local?.outcomeUnknown ? { outcomeUnknown: true } : undefined;
  return new McpError(ErrorCode.InternalError, `${what}.${outcome} The gateway's log has the cause.`, data);
}
