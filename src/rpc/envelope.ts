// What a server checks about a message before any handler sees it, and how it writes one back.
import { messageOf } from '../platform/errors.js';
import { isObject, parseJson, stringifyJson } from '../platform/json.js';
import { META_CLIENT_CAPABILITIES, META_PROTOCOL_VERSION, PROTOCOL_VERSION } from '../protocol/constants.js';
import { ErrorCode, McpError, toErrorObject } from '../protocol/errors.js';
import type { Params, RequestId, RpcMessage } from '../protocol/types.js';
import type { McpRequest } from './service.js';

export function parseMessage(text: string, maxDepth: number): unknown {
  try {
    return parseJson(text, maxDepth);
  } catch (error) {
    throw new McpError(ErrorCode.ParseError, `Parse error: ${messageOf(error)}`);
  }
}

export const tooLarge = (maxBytes: number): McpError =>
  new McpError(ErrorCode.InvalidRequest, `The message is larger than ${maxBytes} bytes (setting: maxMessageBytes)`);

const isId = (id: unknown): id is RequestId =>
  typeof id === 'number' || typeof id === 'string' || typeof id === 'bigint';

/** The id to answer a value under, however malformed the rest of it is. */
export const idOf = (value: unknown): RequestId | null => (isObject(value) && isId(value.id) ? value.id : null);

const invalid = (why: string): McpError => new McpError(ErrorCode.InvalidRequest, `Invalid request: ${why}`);

/** Why a value is no JSON-RPC message, if it is none. A null `params` is read as absent. */
export function shapeProblem(value: unknown): McpError | undefined {
  if (!isObject(value)) return invalid('a message must be a JSON object');
  if (value.jsonrpc !== '2.0') return invalid('"jsonrpc" must be "2.0"');
  if (value.method === undefined && ('result' in value || 'error' in value)) return undefined;
  if (typeof value.method !== 'string') return invalid('"method" must be a string');
  if (value.id !== undefined && !isId(value.id)) return invalid('"id" must be a string or a number');
  if (typeof (value.params ?? null) !== 'object') return invalid('"params" must be an object');
  if (Array.isArray(value.params) && value.id !== undefined) {
    return new McpError(ErrorCode.InvalidParams, '"params" must be an object, not an array');
  }
  return undefined;
}

export function isRequest(message: RpcMessage): message is RpcMessage & McpRequest {
  return message.method !== undefined && message.id !== undefined;
}

/** Whether a message means to follow 2026-07-28, even if it does so badly. */
export function claimsModern(message: RpcMessage): boolean {
  const meta = message.params?._meta;
  return meta?.[META_PROTOCOL_VERSION] !== undefined || meta?.[META_CLIENT_CAPABILITIES] !== undefined;
}

/** Why a request's metadata does not do for 2026-07-28, if it does not. */
export function metaProblem(params: Params | undefined): McpError | undefined {
  const requested = params?._meta?.[META_PROTOCOL_VERSION];
  if (typeof requested !== 'string') {
    return new McpError(ErrorCode.InvalidParams, `params._meta needs the string "${META_PROTOCOL_VERSION}"`);
  }
  if (requested !== PROTOCOL_VERSION) {
    const data = { supported: [PROTOCOL_VERSION], requested };
    return new McpError(ErrorCode.UnsupportedProtocolVersion, 'Unsupported protocol version', data);
  }
  if (isObject(params?._meta?.[META_CLIENT_CAPABILITIES])) return undefined;
  return new McpError(ErrorCode.InvalidParams, `params._meta needs the object "${META_CLIENT_CAPABILITIES}"`);
}

export function errorResponse(id: RequestId | null, error: unknown): RpcMessage {
  return { jsonrpc: '2.0', id, error: toErrorObject(error) };
}

/** A response that cannot be written, such as a circular one, becomes an error that its caller can read. */
export function encodeMessage(message: RpcMessage | RpcMessage[]): string {
  if (Array.isArray(message)) return `[${message.map(encodeMessage).join()}]`;
  try {
    return stringifyJson(message);
  } catch (error) {
    if (message.method !== undefined) throw error;
    return stringifyJson(errorResponse(idOf(message), `The result cannot be written as JSON: ${messageOf(error)}`));
  }
}

/** Progress and log lines: what a reader who has fallen far behind can do without. */
export function isChatter(message: RpcMessage): boolean {
  return message.method === 'notifications/progress' || message.method === 'notifications/message';
}
