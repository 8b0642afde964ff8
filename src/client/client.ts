import type {
  CallToolResult,
  CompleteRequestParams,
  CompleteResult,
  GetPromptResult,
  Meta,
  Params,
  Prompt,
  ReadResourceResult,
  Resource,
  ResourceTemplateInfo,
  Result,
  SubscriptionFilter,
  Tool,
} from '../protocol/types.js';
import type { Connection, RequestOptions, ServerDescription } from '../rpc/connection.js';
import type { Notify } from '../rpc/service.js';
import { repairPromptResult, repairResourceResult, repairToolResult } from './lenient.js';
import { type ListResult, readList } from './lists.js';
import { OutputChecker } from './output-check.js';
import { isFinal, Rounds } from './rounds.js';
import type { Setup } from './setup.js';
import { type Subscription, subscribe } from './subscription.js';

export type CallToolParams = { name: string; arguments?: Record<string, unknown>; _meta?: Meta };
export type GetPromptParams = { name: string; arguments?: Record<string, string>; _meta?: Meta };
export type ReadResourceParams = { uri: string; _meta?: Meta };
/** Without a cursor, every page is read. */
export type ListParams = { cursor?: string; _meta?: Meta };

const NO_OPTIONS: RequestOptions = {};

/** One connected server. `connect()` makes it. */
export class Client implements AsyncDisposable {
  readonly #connection: Connection;
  readonly #setup: Setup;
  readonly #outputs: OutputChecker;

  constructor(connection: Connection, setup: Setup) {
    this.#connection = connection;
    this.#setup = setup;
    this.#outputs = new OutputChecker(setup.onOddity);
  }

  get server(): ServerDescription {
    return this.#connection.server;
  }

  /** Resolves when the connection ends: with the cause, or with nothing after `close()`. */
  get closed(): Promise<Error | undefined> {
    return this.#connection.closed;
  }

  async listTools(params: ListParams = {}, options: RequestOptions = NO_OPTIONS): Promise<ListResult<'tools', Tool>> {
    const list = await readList<'tools', Tool>(this.#connection, this.#setup, 'tools', params, options);
    this.#outputs.learn(list.tools);
    return list;
  }

  listPrompts(params: ListParams = {}, options: RequestOptions = NO_OPTIONS): Promise<ListResult<'prompts', Prompt>> {
    return readList(this.#connection, this.#setup, 'prompts', params, options);
  }

  listResources(
    params: ListParams = {},
    options: RequestOptions = NO_OPTIONS,
  ): Promise<ListResult<'resources', Resource>> {
    return readList(this.#connection, this.#setup, 'resources', params, options);
  }

  listResourceTemplates(
    params: ListParams = {},
    options: RequestOptions = NO_OPTIONS,
  ): Promise<ListResult<'resourceTemplates', ResourceTemplateInfo>> {
    return readList(this.#connection, this.#setup, 'resourceTemplates', params, options);
  }

  /** A tool that ran and failed gives a result with `isError`. Options may come third, as in the official SDK v1. */
  callTool(params: CallToolParams, options?: RequestOptions, v1Options?: RequestOptions): Promise<CallToolResult> {
    const sent = params.arguments ? params : { ...params, arguments: {} };
    const chosen = v1Options ?? options ?? NO_OPTIONS;
    const read = (result: Result): CallToolResult | Promise<CallToolResult> =>
      isFinal(result)
        ? this.#outputs.check(params.name, repairToolResult(result, this.#setup.onOddity))
        : this.#finish('tools/call', sent, result, chosen).then(read);
    return this.#connection.request('tools/call', sent, chosen).then(read);
  }

  async readResource(params: ReadResourceParams, options?: RequestOptions): Promise<ReadResourceResult> {
    return repairResourceResult(
      await this.request('resources/read', params, options),
      params.uri,
      this.#setup.onOddity,
    );
  }

  async getPrompt(params: GetPromptParams, options?: RequestOptions): Promise<GetPromptResult> {
    return repairPromptResult(await this.request('prompts/get', params, options), this.#setup.onOddity);
  }

  async complete(params: CompleteRequestParams, options?: RequestOptions): Promise<CompleteResult> {
    const { capabilities, protocolVersion } = this.server;
    // The first revision had completion, but no way to declare it.
    const offered = capabilities.completions || protocolVersion === '2024-11-05';
    const result = offered ? await this.request('completion/complete', params, options) : {};
    const completion = result.completion as Partial<CompleteResult['completion']> | undefined;
    const values = Array.isArray(completion?.values) ? completion.values.map(String) : [];
    return { ...result, completion: { ...completion, values } };
  }

  /** Calls `notify` for each change that the filter names. It keeps the process alive, unless `background` is set. */
  subscribe(
    filter: SubscriptionFilter,
    notify: Notify,
    options: Pick<RequestOptions, 'signal' | 'background'> = {},
  ): Promise<Subscription> {
    return subscribe(this.#connection, filter, notify, options);
  }

  /** Any request, seen through to its final result. */
  async request(method: string, params: Params = {}, options: RequestOptions = NO_OPTIONS): Promise<Result> {
    const result = await this.send(method, params, options);
    return isFinal(result) ? result : this.#finish(method, params, result, options);
  }

  /** One round trip, with the result as it came, even if it asks for input or names a task. For gateways. */
  send(method: string, params: Params = {}, options: RequestOptions = NO_OPTIONS): Promise<Result> {
    return this.#connection.request(method, params, options);
  }

  /** Ends the connection and, for a local server, its whole process tree. */
  close(): Promise<void> {
    return this.#connection.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #finish(method: string, params: Params, first: Result, options: RequestOptions): Promise<Result> {
    return new Rounds(this.#connection, this.#setup, options).finish(method, params, first);
  }
}
