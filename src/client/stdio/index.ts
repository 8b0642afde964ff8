import { detectEra } from '../../legacy/client/detect.js';
import { LocalError } from '../../platform/errors.js';
import type { ProcessTarget } from '../../platform/targets.js';
import type { Connection } from '../../rpc/connection.js';
import { discover, modernConnection, WHILE_STARTING } from '../modern.js';
import type { Setup } from '../setup.js';
import { ProcessWire } from './process-wire.js';

const MODERN = { discover, connection: modernConnection, options: WHILE_STARTING };

export async function openStdio(
  target: ProcessTarget,
  setup: Setup,
  probe: boolean = setup.options.era !== 'legacy',
): Promise<Connection> {
  const { startSignal, name } = setup;
  startSignal.throwIfAborted();
  const wire = new ProcessWire(target, setup);
  const giveUp = (): void => wire.caller.end();
  startSignal.addEventListener('abort', giveUp);
  try {
    const connection = await detectEra(wire.caller, MODERN, probe);
    wire.starting = false;
    return connection;
  } catch (error) {
    await wire.caller.close();
    if (startSignal.reason instanceof LocalError) {
      const advice = wire.explain('Check that it speaks MCP on stdio, or give it more time.');
      throw new LocalError('timeout', startSignal.reason.message + advice, { server: name });
    }
    startSignal.throwIfAborted();
    // Some older servers die of a request that comes before the handshake.
    if (wire.died && probe) return await openStdio(target, setup, false);
    throw (await wire.caller.closed) ?? error;
  } finally {
    startSignal.removeEventListener('abort', giveUp);
  }
}
