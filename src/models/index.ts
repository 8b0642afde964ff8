export { ModelError } from './errors.js';
export type * from './types.js';
