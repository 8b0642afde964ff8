import { isObject } from '../platform/json.js';
import type { Implementation, Result, ServerCapabilities } from '../protocol/types.js';
import type { Caller } from './caller.js';
import type { ServerDescription } from './connection.js';

/** Reads a server's opening answer, of either era, whatever it leaves out or sets to null. */
export function describeServer(
  caller: Caller,
  opening: Result,
  { info, ...known }: Pick<ServerDescription, 'era' | 'protocolVersion'> & { info: unknown },
): ServerDescription {
  const present = (value: unknown, where: string): Record<string, unknown> => {
    const entries = Object.entries(isObject(value) ? value : {});
    for (const [key, item] of entries) {
      if (item === null) caller.setup.onOddity('null-field', `${where} has "${key}": null; leave the field out.`);
    }
    return Object.fromEntries(entries.filter(([, item]) => item !== null));
  };
  const { instructions, capabilities } = present(opening, 'its opening answer');
  return {
    ...known,
    transport: caller.wire.transport,
    info: { name: caller.setup.name, version: '', ...present(info, 'serverInfo') } as Implementation,
    capabilities: present(capabilities, 'capabilities') as ServerCapabilities,
    ...(typeof instructions === 'string' && instructions !== '' && { instructions }),
  };
}
