import type { ErrorObject } from './types.js';

export const ErrorCode = {
  ParseError: -32700,
  InvalidRequest: -32600,
  MethodNotFound: -32601,
  InvalidParams: -32602,
  InternalError: -32603,
  HeaderMismatch: -32020,
  MissingClientCapability: -32021,
  UnsupportedProtocolVersion: -32022,
} as const;

/** The peer refused: a JSON-RPC error. A handler throws one to refuse. */
export class McpError extends Error {
  override name = 'McpError';
  readonly code: number;
  readonly data: unknown;
  /** The peer's own words, without the server's name that `message` starts with. */
  readonly reason: string;
  readonly server: string | undefined;

  constructor(code: number, reason: string, data?: unknown, server?: string) {
    super(server === undefined ? reason : `${server} refused: ${reason} (error ${code})`);
    this.code = code;
    this.data = data;
    this.reason = reason;
    this.server = server;
  }
}

export function toErrorObject(error: unknown): ErrorObject {
  if (error instanceof McpError) return { code: error.code, message: error.reason, data: error.data };
  return { code: ErrorCode.InternalError, message: error instanceof Error ? error.message : String(error) };
}
