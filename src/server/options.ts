import type { SharedState } from '../platform/shared-state.js';
import type { ServerCapabilities } from '../protocol/types.js';
import type { HttpOptions } from './transport/index.js';

export interface CacheHint {
  /** Milliseconds for which a client may reuse the result. Default 0. */
  ttlMs?: number;
  /** `public` lets one caller's result be shown to others. Default `private`. */
  cacheScope?: 'public' | 'private';
}

export type CacheableMethod =
  'server/discover' | 'tools/list' | 'prompts/list' | 'resources/list' | 'resources/templates/list' | 'resources/read';

/** Times are in milliseconds. */
export interface McpServerOptions {
  /** Tells a model how to use this server. */
  instructions?: string;
  /** Declared on top of what the registrations imply, such as `{ tools: {} }` for tools that come later. */
  capabilities?: ServerCapabilities;
  cacheHints?: Partial<Record<CacheableMethod, CacheHint>>;
  /** Settings for `fetch` and `nodeHandler`, and defaults for `serve`. */
  http?: HttpOptions;
  /** What replicas share: tasks, change notifications and the keys of request state. In memory by default. */
  shared?: SharedState;
  /** Protects request state without `shared`: the same 32 or more random characters on every replica. */
  stateSecret?: string;
  /** Items on one page of a list. Default 10,000. */
  pageSize?: number;
  /** Characters of a resource URI. Default 65,536. */
  maxUriLength?: number;
  /** For one check against a plain JSON Schema. Default 3 s. */
  validationTimeout?: number;
  /** For the answer to a question. Default 10 min. */
  questionTimeout?: number;
  /** Rounds of questions in one call. Default 30. */
  maxRounds?: number;
  /** Subscriptions on one replica, together with the URIs and tasks that they watch. Default 100,000. */
  maxWatched?: number;
  /** Running tasks on one replica. Default 1,000. */
  maxTasks?: number;
  /** How long a finished task is kept. Default 1 h. */
  taskTtl?: number;
  /** How long a replica may be silent before its tasks count as failed. Default 15 s. */
  taskLease?: number;
}

export const DEFAULT_QUESTION_TIMEOUT = 600_000;
const MIN_SECRET_LENGTH = 32;

export function checkOptions(options: McpServerOptions): void {
  for (const [name, value] of Object.entries(options)) {
    if (typeof value === 'number' && !(Number.isInteger(value) && value > 0)) {
      throw new TypeError(`${name} must be a whole number above 0.`);
    }
  }
  if (options.stateSecret !== undefined && options.stateSecret.length < MIN_SECRET_LENGTH) {
    throw new TypeError(`stateSecret must have at least ${MIN_SECRET_LENGTH} characters.`);
  }
}
