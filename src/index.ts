export * from './agent/index.js';
export * from './client/index.js';
export * from './config/index.js';
export * from './hub/index.js';
export * from './models/index.js';
export { LocalError, UsageError } from './platform/errors.js';
export type * from './platform/targets.js';
export { ErrorCode, McpError } from './protocol/errors.js';
export type * from './protocol/types.js';
