import type { LoggingLevel } from './types.js';

export const PROTOCOL_VERSION = '2026-07-28';
export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';

export const META_PROTOCOL_VERSION = 'io.modelcontextprotocol/protocolVersion';
export const META_CLIENT_INFO = 'io.modelcontextprotocol/clientInfo';
export const META_CLIENT_CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';
export const META_LOG_LEVEL = 'io.modelcontextprotocol/logLevel';
export const META_SERVER_INFO = 'io.modelcontextprotocol/serverInfo';
export const META_SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';
/** Ours: a question's key, for a handshake-era client that passes the question on. */
export const META_INPUT_KEY = 'tooldock/inputKey';

/** From least to most severe. */
export const LOG_LEVELS: readonly LoggingLevel[] = [
  'debug',
  'info',
  'notice',
  'warning',
  'error',
  'critical',
  'alert',
  'emergency',
];

/** Whether someone who asked for `least` and worse gets a log line of this level. Asking for none gets none. */
export function wantsLog(least: unknown, level: unknown): boolean {
  const threshold = LOG_LEVELS.indexOf(least as LoggingLevel);
  return threshold >= 0 && LOG_LEVELS.indexOf(level as LoggingLevel) >= threshold;
}
