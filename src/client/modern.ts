// Opening a 2026-07-28 connection, on any wire.
import { LocalError } from '../platform/errors.js';
import { isObject } from '../platform/json.js';
import {
  META_CLIENT_CAPABILITIES,
  META_CLIENT_INFO,
  META_LOG_LEVEL,
  META_PROTOCOL_VERSION,
  META_SERVER_INFO,
  PROTOCOL_VERSION,
} from '../protocol/constants.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { Meta, Result } from '../protocol/types.js';
import type { Caller } from '../rpc/caller.js';
import type { Connection, RequestOptions } from '../rpc/connection.js';
import { describeServer } from '../rpc/description.js';

/** The start has one time limit of its own, and requests that belong to it need no other. */
export const WHILE_STARTING: RequestOptions = { timeout: Infinity, maxTotalTimeout: Infinity };

function requestMeta({ setup }: Caller): Meta {
  return {
    [META_PROTOCOL_VERSION]: PROTOCOL_VERSION,
    [META_CLIENT_INFO]: setup.clientInfo,
    [META_CLIENT_CAPABILITIES]: setup.capabilities,
    [META_LOG_LEVEL]: setup.logLevel,
  };
}

/** Asks for `server/discover`. Gives nothing if the server's answer or refusal shows that it is of an older era. */
export async function discover(caller: Caller, options: RequestOptions = WHILE_STARTING): Promise<Result | undefined> {
  let versions: unknown;
  try {
    const result = await caller.request('server/discover', { _meta: requestMeta(caller) }, options);
    versions = result.supportedVersions;
    if (Array.isArray(versions) && versions.includes(PROTOCOL_VERSION)) return result;
  } catch (error) {
    if (!(error instanceof McpError)) throw error;
    if (error.code === ErrorCode.UnsupportedProtocolVersion && isObject(error.data)) versions = error.data.supported;
  }
  if (Array.isArray(versions) && versions.length > 0 && versions.every((version) => version > PROTOCOL_VERSION)) {
    const { name } = caller.setup;
    const message = `${name} speaks only protocol ${versions.join(', ')}, and tooldock up to ${PROTOCOL_VERSION}. Update tooldock.`;
    throw new LocalError('unsupported', message, { server: name });
  }
  return undefined;
}

export function modernConnection(caller: Caller, discovery: Result): Connection {
  caller.setMeta(requestMeta(caller));
  const info = discovery._meta?.[META_SERVER_INFO];
  return {
    server: describeServer(caller, discovery, { era: 'modern', protocolVersion: PROTOCOL_VERSION, info }),
    request: (method, params, options) => caller.request(method, params, options),
    closed: caller.closed,
    close: () => caller.close(),
  };
}
