export { ModelError, type ModelErrorKind } from './errors.js';
export { type Provider, providers } from './providers.js';
export { detectModel, type ModelOptions, resolveModel } from './resolve.js';
export type * from './types.js';
