// Decides the era on a wire that has no status codes to go by.
import { McpError } from '../../protocol/errors.js';
import type { Result } from '../../protocol/types.js';
import type { Caller } from '../../rpc/caller.js';
import type { Connection, RequestOptions } from '../../rpc/connection.js';
import { LegacyConnection } from './connection.js';
import { initialize } from './handshake.js';

/** How long the probe may go unanswered before the handshake is tried beside it. */
const PROBE_PATIENCE = 1500;

/** The current era's way to open, which lives outside this room. */
export interface ModernOpening {
  discover(caller: Caller): Promise<Result | undefined>;
  connection(caller: Caller, discovery: Result): Connection;
  options: RequestOptions;
}

export async function detectEra(caller: Caller, modern: ModernOpening, probeFirst: boolean): Promise<Connection> {
  const probe = probeFirst ? modern.discover(caller) : undefined;
  let late: Result | undefined;
  if (probe) {
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), PROBE_PATIENCE);
    });
    const discovery = await Promise.race([probe, silence]).finally(() => clearTimeout(timer));
    if (discovery) return modern.connection(caller, discovery);
    probe.then(
      (result) => {
        late = result;
      },
      () => {},
    );
  }

  let opening: Result;
  try {
    opening = await initialize(caller, modern.options);
  } catch (error) {
    const discovery = error instanceof McpError && (late ?? (await modern.discover(caller)));
    if (discovery) return modern.connection(caller, discovery);
    throw error;
  }
  // A slow starter has now heard both openings. Some keep to the handshake from here on, so ask again.
  const discovery = late && (await modern.discover(caller));
  if (discovery) return modern.connection(caller, discovery);
  const ignoredProbe = caller.find();
  if (ignoredProbe) caller.fail(ignoredProbe, new Error('The probe is no longer needed'));
  return new LegacyConnection(caller, opening);
}
