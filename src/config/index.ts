export type { ServerConfig } from '../platform/targets.js';
export { splitCommandLine } from './command-line.js';
export { loadEnvironment, saveSetting } from './environment.js';
export { type Config, loadConfig } from './load.js';
