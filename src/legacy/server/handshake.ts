import { isObject, stringifyJson } from '../../platform/json.js';
import {
  META_CLIENT_CAPABILITIES,
  META_CLIENT_INFO,
  META_LOG_LEVEL,
  META_PROTOCOL_VERSION,
  META_SERVER_INFO,
  PROTOCOL_VERSION,
} from '../../protocol/constants.js';
import { ErrorCode, McpError } from '../../protocol/errors.js';
import type { Meta, Params, Result, ServerCapabilities } from '../../protocol/types.js';
import type { Exchange, McpRequest, Service } from '../../rpc/service.js';
import { downgradeResult, withoutTasks } from './downgrade.js';

/** Newest first. */
export const HANDSHAKE_VERSIONS: readonly string[] = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];
/** The only revision with batches, and the one to assume of a client that names none. */
export const BATCH_VERSION = '2025-03-26';
/** What a client says of itself is kept for as long as its session. */
const MAX_HELLO_LENGTH = 256 * 1024;

/** What `initialize` settled. */
export interface Handshake {
  version: string;
  clientInfo?: unknown;
  clientCapabilities: Params;
  serverCapabilities: ServerCapabilities;
}

/** For a client that skips `initialize`. */
export const NO_HANDSHAKE: Handshake = { version: BATCH_VERSION, clientCapabilities: {}, serverCapabilities: {} };

/** The metadata that this client's requests would carry under 2026-07-28. */
export function requestMeta({ clientInfo, clientCapabilities }: Handshake, logLevel?: string): Meta {
  const meta: Meta = { [META_PROTOCOL_VERSION]: PROTOCOL_VERSION, [META_CLIENT_CAPABILITIES]: clientCapabilities };
  if (clientInfo) meta[META_CLIENT_INFO] = clientInfo;
  if (logLevel) meta[META_LOG_LEVEL] = logLevel;
  return meta;
}

/** Answers `initialize` from the service's `server/discover`. */
export function shakeHands(
  service: Service,
  { id, params }: McpRequest,
  exchange: Exchange,
  onAgreed: (handshake: Handshake) => void,
): Promise<Result> | Result {
  const { protocolVersion, clientInfo, capabilities } = params;
  if (typeof protocolVersion !== 'string') {
    throw new McpError(ErrorCode.InvalidParams, 'initialize needs the string "protocolVersion"');
  }
  if (stringifyJson(params).length > MAX_HELLO_LENGTH) {
    throw new McpError(ErrorCode.InvalidParams, `initialize takes at most ${MAX_HELLO_LENGTH} characters`);
  }
  const version = HANDSHAKE_VERSIONS.includes(protocolVersion) ? protocolVersion : (HANDSHAKE_VERSIONS[0] as string);
  const offer: Handshake = {
    version,
    clientInfo: isObject(clientInfo) ? clientInfo : undefined,
    clientCapabilities: withoutTasks(capabilities),
    serverCapabilities: {},
  };
  // Requests that a client sends without waiting for the answer already belong to this handshake.
  onAgreed(offer);

  const describe = (discovered: Result): Result => {
    const { supportedVersions: _versions, ...rest } = downgradeResult('server/discover', discovered, version);
    const serverCapabilities = withoutTasks(discovered.capabilities);
    onAgreed({ ...offer, serverCapabilities });
    const serverInfo = discovered._meta?.[META_SERVER_INFO] ?? { name: 'server', version: '0.0.0' };
    return { ...rest, protocolVersion: version, capabilities: serverCapabilities, serverInfo };
  };
  const found = service.handle({ id, method: 'server/discover', params: { _meta: requestMeta(offer) } }, exchange);
  return found instanceof Promise ? found.then(describe) : describe(found);
}
