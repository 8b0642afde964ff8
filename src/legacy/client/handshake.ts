import { LocalError } from '../../platform/errors.js';
import { PROTOCOL_VERSION, TASKS_EXTENSION } from '../../protocol/constants.js';
import type { Result } from '../../protocol/types.js';
import type { Caller } from '../../rpc/caller.js';
import type { RequestOptions } from '../../rpc/connection.js';

/** Newest first. */
export const HANDSHAKE_VERSIONS: readonly string[] = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];

/** The first half of the handshake. `LegacyConnection` completes it. */
export async function initialize(caller: Caller, options: RequestOptions): Promise<Result> {
  const { name, clientInfo, capabilities } = caller.setup;
  // Older servers reject capabilities that they do not know, and tasks were another protocol then.
  const { extensions, ...known } = capabilities;
  const others = Object.entries(extensions ?? {}).filter(([key]) => key !== TASKS_EXTENSION);
  const declared = others.length > 0 ? { ...known, extensions: Object.fromEntries(others) } : known;
  caller.setMeta({});
  const params = { protocolVersion: HANDSHAKE_VERSIONS[0], capabilities: declared, clientInfo };
  const result = await caller.request('initialize', params, options);
  const version = result.protocolVersion;
  // Some servers name a draft date or nothing at all, and work. A later revision than ours may not.
  if (typeof version === 'string' && /^\d{4}-/.test(version) && version > PROTOCOL_VERSION) {
    const message = `${name} speaks protocol ${version}, which is newer than this version of tooldock. Update tooldock.`;
    throw new LocalError('unsupported', message, { server: name });
  }
  return result;
}
