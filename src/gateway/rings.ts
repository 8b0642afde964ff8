// Gateways may list each other. Between them, requests and listed items name the gateways that they came through.
import type { ManagedServer } from '../hub/managed-server.js';
import type { Meta } from '../protocol/types.js';

/** The key in `_meta`. As an experimental capability, it tells one gateway that it has reached another. */
export const VIA = 'tooldock/via';

interface Traveller {
  _meta?: Meta;
}

export const isGateway = ({ memory }: ManagedServer): boolean =>
  memory.description?.capabilities.experimental?.[VIA] !== undefined;

export function cameThrough({ _meta }: Traveller, signature: unknown): boolean {
  const via = _meta?.[VIA];
  return Array.isArray(via) && via.includes(signature);
}

export function stamped<Item extends Traveller>(item: Item, signature: string): Item {
  return { ...item, _meta: { ...item._meta, [VIA]: [item._meta?.[VIA] ?? [], signature].flat() } };
}
