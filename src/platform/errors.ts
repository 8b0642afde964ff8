export type LocalErrorCode =
  'start_failed' | 'closed' | 'timeout' | 'limit' | 'network' | 'unauthorized' | 'bad_response' | 'unsupported';

export interface LocalErrorDetails {
  server?: string;
  /** The request was sent and may have run, so it must not be repeated blindly. */
  outcomeUnknown?: boolean;
  cause?: unknown;
}

/** Something broke on our side of the conversation: a process, the network, a limit. */
export class LocalError extends Error {
  override name = 'LocalError';
  readonly code: LocalErrorCode;
  readonly server: string | undefined;
  readonly outcomeUnknown: boolean;

  constructor(code: LocalErrorCode, message: string, details: LocalErrorDetails = {}) {
    super(message, 'cause' in details ? { cause: details.cause } : undefined);
    this.code = code;
    this.server = details.server;
    this.outcomeUnknown = details.outcomeUnknown ?? false;
  }
}

/** Wrong usage or config: nothing was run, and the command exits with status 2. */
export class UsageError extends Error {
  override name = 'UsageError';
}

export function messageOf(error: unknown): string {
  const { message } = Object(error) as { message?: unknown };
  return typeof message === 'string' ? message : String(error);
}
