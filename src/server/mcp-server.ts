import { MemoryState, type SharedState } from '../platform/shared-state.js';
import type { Implementation, JsonSchema, LoggingLevel } from '../protocol/types.js';
import type { Handler, Middleware, Service } from '../rpc/service.js';
import type { Schema } from '../schema/index.js';
import type { AnyHandler } from './handlers.js';
import { Methods } from './methods.js';
import { checkOptions, type McpServerOptions } from './options.js';
import type { PromptConfig, PromptHandler, PromptUpdates } from './prompts.js';
import type { Registration } from './registry.js';
import type {
  ResourceConfig,
  ResourceHandler,
  ResourceTemplate,
  ResourceTemplateHandler,
  ResourceUpdates,
} from './resources.js';
import { SdkShorthands } from './sdk-shorthands.js';
import type { ToolConfig, ToolHandler, ToolUpdates } from './tools.js';
import { createHttpHandler, type HttpHandler, type ServeOptions, type Serving, serve } from './transport/index.js';

/** Tools, resources and prompts, registered once and served to any number of callers. */
export class McpServer extends SdkShorthands implements Service {
  readonly shared: SharedState;
  readonly #options: McpServerOptions;
  readonly #methods: Methods;
  readonly #middleware: Middleware[] = [];
  readonly #servings = new Set<Serving>();
  #chain: Handler;
  #http: HttpHandler | undefined;

  constructor(info: Implementation, options: McpServerOptions = {}) {
    super();
    if (typeof info?.name !== 'string' || typeof info.version !== 'string') {
      throw new TypeError(
        'A server needs a name and a version, as in new McpServer({ name: "sums", version: "1.0.0" }).',
      );
    }
    checkOptions(options);
    this.shared = options.shared ?? new MemoryState();
    this.#options = options;
    this.#methods = new Methods(info, { ...options, shared: this.shared, namespace: info.name });
    this.#chain = this.#methods.handle;
  }

  registerTool<const Input extends Schema | undefined = undefined>(
    name: string,
    config: ToolConfig<Input>,
    handler: ToolHandler<Input>,
  ): Registration<ToolUpdates> {
    return this.#methods.tools.add({ ...config, name, callback: handler });
  }

  registerResource(
    name: string,
    uri: string,
    config: ResourceConfig,
    handler: ResourceHandler,
  ): Registration<ResourceUpdates>;
  registerResource(
    name: string,
    template: ResourceTemplate,
    config: ResourceConfig,
    handler: ResourceTemplateHandler,
  ): Registration<ResourceUpdates>;
  registerResource(
    name: string,
    address: string | ResourceTemplate,
    config: ResourceConfig,
    callback: AnyHandler,
  ): Registration<ResourceUpdates> {
    const { fixed, templates } = this.#methods.resources;
    if (typeof address === 'string') return fixed.add({ ...config, name, uri: address, callback });
    return templates.add({ ...config, name, template: address, callback });
  }

  registerPrompt<const Args extends Schema | undefined = undefined>(
    name: string,
    config: PromptConfig<Args>,
    handler: PromptHandler<Args>,
  ): Registration<PromptUpdates> {
    return this.#methods.prompts.add({ ...config, name, callback: handler });
  }

  /** Wraps every request. The first middleware added is the outermost. */
  use(middleware: Middleware): this {
    this.#middleware.push(middleware);
    this.#chain = this.#middleware.reduceRight<Handler>(
      (next, layer) => (request, exchange) => layer(request, exchange, next),
      this.#methods.handle,
    );
    return this;
  }

  readonly handle: Handler = (request, exchange) => this.#chain(request, exchange);

  toolSchema(name: string): JsonSchema | undefined {
    return this.#methods.tools.get(name)?.listed.inputSchema;
  }

  /** Tells those who subscribed to this URI, on every replica. */
  sendResourceUpdated(resource: string | { uri: string }): Promise<void> {
    return this.#methods.subscriptions.publish({ uri: typeof resource === 'string' ? resource : resource.uri });
  }

  /** Registrations announce themselves; this is for a change in what a template's `list` returns. */
  sendResourceListChanged(): void {
    this.#methods.announce('resources');
  }

  sendToolListChanged(): void {
    this.#methods.announce('tools');
  }

  sendPromptListChanged(): void {
    this.#methods.announce('prompts');
  }

  /** Writes to stderr: a line that belongs to no request has no caller to go to. In a handler, use `context.log`. */
  async sendLoggingMessage({
    level,
    data,
    logger,
  }: {
    level: LoggingLevel;
    data: unknown;
    logger?: string;
  }): Promise<void> {
    console.error('%s', logger ? `[${level}] ${logger}:` : `[${level}]`, data);
  }

  /** Serves stdio, or HTTP if a `port` is given. */
  async serve(options: ServeOptions = {}): Promise<Serving> {
    const serving = await serve(this, options.port === undefined ? options : { ...this.#options.http, ...options });
    this.#servings.add(serving);
    serving.closed.then(() => this.#servings.delete(serving));
    return serving;
  }

  /** Mounts in Hono or any fetch runtime. */
  readonly fetch: HttpHandler['fetch'] = (request) => this.#httpHandler().fetch(request);

  /** Mounts in Express or `node:http`. */
  readonly nodeHandler: HttpHandler['node'] = (request, response, parsedBody) =>
    this.#httpHandler().node(request, response, parsedBody);

  /** Stops serving, lets running calls finish, and ends running tasks as failed. */
  async close(): Promise<void> {
    await Promise.all([this.#http?.close(), ...[...this.#servings].map((serving) => serving.close())]);
    this.#http = undefined;
    await this.#methods.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #httpHandler(): HttpHandler {
    this.#http ??= createHttpHandler(this, this.#options.http);
    return this.#http;
  }
}
