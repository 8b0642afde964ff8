import type { SharedState } from '../platform/shared-state.js';
import { META_SERVER_INFO, PROTOCOL_VERSION, TASKS_EXTENSION } from '../protocol/constants.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { Implementation, Params, Result, ServerCapabilities } from '../protocol/types.js';
import type { Exchange, Handler, McpRequest } from '../rpc/service.js';
import { Call, type LoadInteractions, type Outcome } from './call.js';
import { type Completer, complete } from './completion.js';
import type { Interactions } from './interaction/index.js';
import type { CacheableMethod, CacheHint, McpServerOptions } from './options.js';
import { buildPrompt, getPrompt, type PromptDefinition, type PromptEntry } from './prompts.js';
import { paginate, Registry } from './registry.js';
import { invalidParams, objectParam, quoted, stringParam } from './requests.js';
import { Resources } from './resources.js';
import { type ListName, Subscriptions } from './subscriptions.js';
import { buildTool, callTool, type ToolDefinition, type ToolEntry } from './tools.js';

type Settings = McpServerOptions & { shared: SharedState; namespace: string };

const readResource = (resources: Resources, call: Call): Outcome => resources.read(call);
const listedOf = <Listed>({ entries }: { entries: { listed: Listed }[] }): Listed[] =>
  entries.map(({ listed }) => listed);

/** Answers each method of the protocol from what is registered. */
export class Methods {
  readonly tools: Registry<ToolDefinition, ToolEntry>;
  readonly prompts: Registry<PromptDefinition, PromptEntry>;
  readonly resources: Resources;
  readonly subscriptions: Subscriptions;
  readonly #info: Implementation;
  readonly #settings: Settings;
  readonly #announcing = new Set<ListName>();
  #interactions: Promise<Interactions> | undefined;
  /** Until a request comes, registering is only start-up, and no change to announce. */
  #started = false;

  constructor(info: Implementation, settings: Settings) {
    this.#info = info;
    this.#settings = settings;
    const announcer = (list: ListName) => (): void => {
      if (this.#started) this.announce(list);
    };
    this.tools = new Registry({
      noun: 'tool',
      keyOf: ({ name }) => name,
      build: (definition) => buildTool(definition, settings),
      onChange: announcer('tools'),
    });
    this.prompts = new Registry({
      noun: 'prompt',
      keyOf: ({ name }) => name,
      build: (definition) => buildPrompt(definition, settings),
      onChange: announcer('prompts'),
    });
    this.resources = new Resources(settings, this.#hint('resources/read'), announcer('resources'));
    this.subscriptions = new Subscriptions({
      ...settings,
      watchTask: async (...args) => (await this.#load()).tasks.watch(...args),
    });
  }

  readonly handle: Handler = (request, exchange) => {
    this.#started = true;
    const { method, params } = request;
    switch (method) {
      case 'tools/call':
        return new Call(request, exchange, this.#load).run(callTool, this.tools.require(stringParam(params, 'name')));
      case 'prompts/get':
        return new Call(request, exchange, this.#load).run(
          getPrompt,
          this.prompts.require(stringParam(params, 'name')),
        );
      case 'resources/read':
        return new Call(request, exchange, this.#load).run(readResource, this.resources);
      case 'server/discover':
        return this.#discover();
      case 'tools/list':
        return this.#page(method, params, 'tools', listedOf(this.tools));
      case 'prompts/list':
        return this.#page(method, params, 'prompts', listedOf(this.prompts));
      case 'resources/templates/list':
        return this.#page(method, params, 'resourceTemplates', listedOf(this.resources.templates));
      case 'resources/list':
        return this.#listResources(request, exchange);
      case 'completion/complete':
        return this.#complete(params);
      case 'subscriptions/listen':
        return this.subscriptions.listen(request, exchange);
      case 'tasks/get':
      case 'tasks/update':
      case 'tasks/cancel':
        return this.#serveTask(request, exchange);
      default:
        throw new McpError(ErrorCode.MethodNotFound, `There is no method ${quoted(method)}.`);
    }
  };

  /** Many changes in one go make one notification. */
  announce(list: ListName): void {
    if (this.#announcing.has(list)) return;
    this.#announcing.add(list);
    queueMicrotask(() => {
      this.#announcing.delete(list);
      this.subscriptions.publish({ list });
    });
  }

  async close(): Promise<void> {
    await (await this.#interactions)?.tasks.close();
    this.subscriptions.close();
  }

  readonly #load: LoadInteractions = () => {
    this.#interactions ??= import('./interaction/index.js').then(
      ({ Interactions }) => new Interactions(this.#settings),
    );
    return this.#interactions;
  };

  #hint(method: CacheableMethod): Required<CacheHint> {
    const { ttlMs = 0, cacheScope = 'private' } = this.#settings.cacheHints?.[method] ?? {};
    return { ttlMs, cacheScope };
  }

  #page(method: CacheableMethod, { cursor }: Params, field: string, items: unknown[]): Result {
    const { page, ...more } = paginate(items, cursor, this.#settings.pageSize);
    return { resultType: 'complete', [field]: page, ...more, ...this.#hint(method) };
  }

  async #listResources(request: McpRequest, exchange: Exchange): Promise<Result> {
    const resources = await this.resources.list(new Call(request, exchange, this.#load));
    return this.#page('resources/list', request.params, 'resources', resources);
  }

  async #serveTask(request: McpRequest, { identity }: Exchange): Promise<Result> {
    return (await this.#load()).tasks.handle(request, identity);
  }

  #discover(): Result {
    const { capabilities: declared = {}, instructions } = this.#settings;
    const capabilities: ServerCapabilities = { logging: {}, ...declared };
    if (this.tools.used || declared.tools) {
      capabilities.tools = { listChanged: true };
      capabilities.extensions = { [TASKS_EXTENSION]: {}, ...declared.extensions };
    }
    if (this.prompts.used || declared.prompts) capabilities.prompts = { listChanged: true };
    if (this.resources.fixed.used || this.resources.templates.used || declared.resources) {
      capabilities.resources = { listChanged: true, subscribe: true };
    }
    if (capabilities.prompts || capabilities.resources) capabilities.completions = {};
    return {
      resultType: 'complete',
      supportedVersions: [PROTOCOL_VERSION],
      capabilities,
      ...(instructions && { instructions }),
      ...this.#hint('server/discover'),
      _meta: { [META_SERVER_INFO]: this.#info },
    };
  }

  #complete(params: Params): Promise<Result> {
    const [ref, argument] = [objectParam(params, 'ref'), objectParam(params, 'argument')];
    const name = stringParam(argument, 'name');
    let completer: Completer | undefined;
    if (ref.type === 'ref/prompt') completer = this.prompts.require(stringParam(ref, 'name')).completers.get(name);
    else if (ref.type === 'ref/resource') completer = this.resources.completer(stringParam(ref, 'uri'), name);
    else throw invalidParams('"ref.type" must be ref/prompt or ref/resource.');
    return complete(completer, stringParam(argument, 'value'), objectParam(params, 'context'));
  }
}
