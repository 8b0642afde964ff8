// What the handshake era has, and 2026-07-28 does not.

export const RESOURCE_NOT_FOUND = -32002;
export const ROOTS_CHANGED = 'notifications/roots/list_changed';
