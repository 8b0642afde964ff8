export type { ServerConfig } from '../platform/targets.js';
