import { isDeepStrictEqual } from 'node:util';
import type { CallToolParams, Client, GetPromptParams, ReadResourceParams } from '../client/client.js';
import type { ConnectOptions, InputHandlers } from '../client/options.js';
import { unlessAborted } from '../platform/abort.js';
import { UsageError } from '../platform/errors.js';
import { isObject } from '../platform/json.js';
import { didYouMean } from '../platform/suggest.js';
import type { CallToolResult, GetPromptResult, ReadResourceResult } from '../protocol/types.js';
import type { RequestOptions } from '../rpc/connection.js';
import { Catalog, NAME_SEPARATOR } from './catalog.js';
import { ManagedServer, type ServerHost } from './managed-server.js';
import { Readiness } from './readiness.js';
import type { SearchOptions } from './search/tool-index.js';
import type {
  AssistantResource,
  HubEvent,
  HubOptions,
  HubPrompt,
  HubResource,
  HubResourceTemplate,
  HubTool,
  ServerSource,
  ServerStatus,
} from './types.js';

type Abortable = { signal?: AbortSignal };

const SOURCE_KEYS = ['command', 'url', 'handle', 'load', 'problem'];

/** Many servers as one. None starts before it is needed, and a bad one costs only itself. */
export class Hub implements AsyncDisposable {
  /** Answer servers' questions. A server learns of them when it starts. */
  handlers: InputHandlers;
  /** For a gateway: replaces some of what `connectOptions` gives. */
  adjustOptions: ((server: string) => ConnectOptions) | undefined;
  readonly #options: HubOptions;
  readonly #listeners = new Set<(event: HubEvent) => void>();
  readonly #host: ServerHost;
  readonly #readiness: Readiness;
  /** Servers that `update` replaced, while their last calls finish. */
  readonly #leaving = new Set<ManagedServer>();
  #servers = new Map<string, ManagedServer>();
  #catalog = new Catalog([]);
  #connections = 0;
  #firstReady: Promise<void> | undefined;

  constructor(servers: Record<string, ServerSource>, options: HubOptions = {}) {
    const { onElicit, onSample, roots, onEvent } = options;
    const emit = (event: HubEvent): void => this.#emit(event);
    this.handlers = { ...(onElicit && { onElicit }), ...(onSample && { onSample }), ...(roots && { roots }) };
    this.#options = options;
    this.#host = { cache: options.cache ?? true, emit, connectOptions: (server) => this.connectOptions(server) };
    this.#readiness = new Readiness(options, emit);
    if (onEvent) this.on(onEvent);
    this.#adopt(servers);
  }

  get tools(): HubTool[] {
    return this.#catalog.tools.all;
  }

  get prompts(): HubPrompt[] {
    return this.#catalog.prompts.all;
  }

  get resources(): HubResource[] {
    return this.#catalog.resources;
  }

  get resourceTemplates(): HubResourceTemplate[] {
    return this.#catalog.resourceTemplates;
  }

  /** For a gateway, which schedules each server's calls itself. */
  get managed(): ManagedServer[] {
    return [...this.#servers.values()];
  }

  status(): ServerStatus[] {
    return this.managed.map((server) => server.status());
  }

  /** Returns a function that stops listening. */
  on(listener: (event: HubEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Makes the lists known and current. It rejects only if a `required` server cannot start. */
  ready({ signal }: Abortable = {}): Promise<void> {
    const ready = this.#readiness.wait(this.managed);
    this.#firstReady ??= ready.catch(() => {});
    return unlessAborted(ready, signal);
  }

  /** Starts every server and reads its lists anew. Failures show in `status()`. */
  refresh({ signal }: Abortable = {}): Promise<void> {
    return unlessAborted(this.#readiness.refresh(this.managed), signal);
  }

  /** By qualified name, or by plain name if only one server has it. */
  findTool(name: string): HubTool {
    return this.#catalog.tools.find(name);
  }

  findPrompt(name: string): HubPrompt {
    return this.#catalog.prompts.find(name);
  }

  /** The server that a resource belongs to. Throws if none or several could. */
  serverOf(uri: string): string {
    return this.#catalog.serverOf(uri);
  }

  async assistantResources(): Promise<AssistantResource[]> {
    return this.#catalog.merged('forAssistant');
  }

  /** Starts the tool's server, and gives the definition that it has now rather than the cached one. */
  async liveTool(name: string, { signal }: Abortable = {}): Promise<HubTool> {
    const known = this.#catalog.tools.get(name);
    const server = known ? this.#server(known.server) : this.#likelyOwner(name);
    if (!server) await unlessAborted(this.#firstReady ?? this.ready(), signal);
    await (server ?? this.#server(this.findTool(name).server)).currentTools(signal);
    return this.findTool(known?.qualifiedName ?? name);
  }

  async callTool(params: CallToolParams, options?: RequestOptions): Promise<CallToolResult> {
    let tool = this.#catalog.tools.get(params.name);
    if (!tool || this.#server(tool.server).state !== 'running') tool = await this.liveTool(params.name, options);
    const sent = { ...params, name: tool.name };
    return this.use(tool.server, (client) => client.callTool(sent, options), options);
  }

  async getPrompt(params: GetPromptParams, options?: RequestOptions): Promise<GetPromptResult> {
    if (!this.#catalog.prompts.get(params.name)) await this.ready(options);
    const { server, name } = this.findPrompt(params.name);
    return this.use(server, (client) => client.getPrompt({ ...params, name }, options), options);
  }

  async readResource(
    { server, ...params }: ReadResourceParams & { server?: string },
    options?: RequestOptions,
  ): Promise<ReadResourceResult> {
    if (server === undefined) await unlessAborted(this.#firstReady ?? this.ready(), options?.signal);
    return this.use(server ?? this.serverOf(params.uri), (client) => client.readResource(params, options), options);
  }

  /** Runs `work` on a server's client. Meanwhile that server counts as busy, and is not stopped or replaced. */
  use<T>(server: string, work: (client: Client) => T | Promise<T>, options?: Abortable): Promise<T> {
    return this.#server(server).use(work, options?.signal);
  }

  /** The client of a server, started if need be. It is not replaced if the server crashes. */
  async client(server: string, options?: Abortable): Promise<Client> {
    return this.use(server, (client) => client, options);
  }

  /** What this hub gives `connect()` for a server, beside its settings. */
  connectOptions(server: string): ConnectOptions {
    const { capabilities, logLevel, onSignIn, onMessage } = this.#options;
    const connection = ++this.#connections;
    const tap: ConnectOptions['onMessage'] =
      onMessage && ((direction, message) => onMessage(server, direction, message, connection));
    return { ...this.handlers, capabilities, logLevel, onSignIn, onMessage: tap, ...this.adjustOptions?.(server) };
  }

  async search(words: string, options?: SearchOptions): Promise<HubTool[]> {
    await (this.#firstReady ?? this.ready());
    return this.#catalog.search(words, options);
  }

  async restart(name: string): Promise<void> {
    const server = this.#server(name);
    await server.stop();
    await server.list(true);
  }

  /** Switches to another set of servers. Unchanged ones keep running; the rest finish their calls first. */
  async update(servers: Record<string, ServerSource>): Promise<void> {
    const before = this.managed;
    this.#adopt(servers);
    const gone = before.filter((server) => this.#servers.get(server.name) !== server);
    for (const server of gone) {
      this.#leaving.add(server);
      void server.close(true).then(() => this.#leaving.delete(server));
    }
    const added = this.managed.filter((server) => !before.includes(server));
    for (const { name } of [...gone, ...added]) this.#emit({ type: 'lists', server: name });
    await this.ready();
  }

  async close(): Promise<void> {
    await Promise.all([...this.#servers.values(), ...this.#leaving].map((server) => server.close()));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #adopt(sources: Record<string, ServerSource>): void {
    const servers = Object.entries(sources).map(([name, source]) => {
      if (!isObject(source) || !SOURCE_KEYS.some((key) => key in source)) {
        throw new UsageError(`Server "${name}" must be { command, args }, { url } or an McpServer.`);
      }
      const existing = this.#servers.get(name);
      return existing && isSameSource(existing.source, source) ? existing : new ManagedServer(name, source, this.#host);
    });
    const unchanged =
      servers.length === this.#servers.size && servers.every((each) => this.#servers.get(each.name) === each);
    if (unchanged) return;
    this.#servers = new Map(servers.map((server) => [server.name, server]));
    this.#catalog = new Catalog(servers);
  }

  #emit(event: HubEvent): void {
    if (event.type === 'lists') this.#catalog.noteChange();
    for (const listener of this.#listeners) listener(event);
  }

  #server(name: string): ManagedServer {
    const server = this.#servers.get(name);
    if (!server) throw new UsageError(`There is no server "${name}".${didYouMean(name, this.#servers.keys())}`);
    return server;
  }

  /** The server to ask about a name that no known list has: its cached list may be out of date. */
  #likelyOwner(name: string): ManagedServer | undefined {
    const servers = this.managed;
    return servers.find((server) => servers.length === 1 || name.startsWith(server.name + NAME_SEPARATOR));
  }
}

function isSameSource(a: ServerSource, b: ServerSource): boolean {
  return 'handle' in a || 'handle' in b ? a === b : isDeepStrictEqual(a, b);
}
