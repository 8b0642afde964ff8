import type { ConnectOptions, InputHandlers, Oddity } from '../client/options.js';
import type { ServerConfig, ServerSettings } from '../platform/targets.js';
import type { Prompt, Resource, ResourceTemplateInfo, Tool } from '../protocol/types.js';
import type { LogMessage, ServerDescription } from '../rpc/connection.js';
import type { Service } from '../rpc/service.js';

/** A server in this process that is loaded on first use. */
export interface LazyService extends ServerSettings {
  load(): Promise<Service>;
  /** Its lists are cached on disk under this key, if there is one. */
  cacheKey?: string;
}

/** A server that cannot be started as configured. It costs only itself, and `problem` says why. */
export interface BrokenServer extends ServerSettings {
  problem: string;
}

export type ServerSource = ServerConfig | Service | LazyService | BrokenServer;

export interface HubOptions extends InputHandlers, Pick<ConnectOptions, 'capabilities' | 'logLevel' | 'onSignIn'> {
  /** Keep lists on disk, so that no server starts before it is needed. Default true. */
  cache?: boolean;
  /** Milliseconds to wait for servers with no cached list, once another is ready. Default 8 s. */
  patience?: number;
  /** Servers that `ready()` waits for however long they take. */
  waitFor?: string[];
  /** How many servers start at once. Default 8. */
  maxParallelStarts?: number;
  /** Listens from the very first event; `hub.on` adds listeners later. */
  onEvent?(event: HubEvent): void;
  /** Sees every JSON-RPC message. Ids are unique only within a `connection`, of which a server may have several. */
  onMessage?(server: string, direction: 'to-server' | 'from-server', message: unknown, connection: number): void;
}

interface FromServer {
  server: string;
}

interface Qualified extends FromServer {
  /** Unique in the hub: the plain name if the hub has one server, else `server__name`. */
  qualifiedName: string;
}

export type HubTool = Tool & Qualified;
export type HubPrompt = Prompt & Qualified;
export type HubResource = Resource & FromServer;
export type HubResourceTemplate = ResourceTemplateInfo & FromServer;

/** The text of a resource that its server annotated for the assistant. */
export interface AssistantResource extends FromServer {
  uri: string;
  text: string;
}

export interface ServerStatus {
  name: string;
  /** `idle` is not running, though its lists may be known. */
  state: 'idle' | 'starting' | 'running' | 'failed';
  /** Whether its lists are known, from the cache or from the server. */
  listed: boolean;
  /** Changes when the name comes to mean another server: another command, URL or credential. */
  fingerprint: string;
  /** Runs on this machine, as a process or in this one. */
  local: boolean;
  settings: ServerSettings;
  description?: ServerDescription;
  /** Why it failed, with the likely fix. */
  error?: string;
  /** The last lines of its stderr. */
  stderr: string[];
}

export type HubEvent = FromServer &
  (
    | { type: 'status'; status: ServerStatus }
    /** Its tools, prompts or resources changed, or arrived late. */
    | { type: 'lists' }
    /** `ready()` went on without it. */
    | { type: 'late' }
    | { type: 'stderr'; line: string }
    | { type: 'log'; message: LogMessage }
    | { type: 'oddity'; oddity: Oddity }
  );
