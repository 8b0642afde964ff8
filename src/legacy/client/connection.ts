import { isObject } from '../../platform/json.js';
import {
  LOG_LEVELS,
  META_CLIENT_CAPABILITIES,
  META_CLIENT_INFO,
  META_LOG_LEVEL,
  META_PROTOCOL_VERSION,
  META_SERVER_INFO,
  PROTOCOL_VERSION,
} from '../../protocol/constants.js';
import { ErrorCode, McpError } from '../../protocol/errors.js';
import type { LoggingLevel, Params, Result, RpcMessage } from '../../protocol/types.js';
import type { Call } from '../../rpc/call.js';
import type { Caller } from '../../rpc/caller.js';
import type { Connection, RequestOptions, ServerDescription } from '../../rpc/connection.js';
import { describeServer } from '../../rpc/description.js';
import { RESOURCE_NOT_FOUND, ROOTS_CHANGED } from '../constants.js';
import { askForLinks, LINK_VISITED, linksIn } from '../links.js';
import { Questions } from './questions.js';
import { Subscriptions } from './subscriptions.js';

/** Only servers of this era keep a client's roots between calls. Sent as a request, this makes one ask anew. */
export const OFFER_ROOTS = ROOTS_CHANGED;

const MODERN_META = [META_PROTOCOL_VERSION, META_CLIENT_INFO, META_CLIENT_CAPABILITIES, META_LOG_LEVEL];

/** Makes a handshake-era server look like a current one. */
export class LegacyConnection implements Connection {
  server!: ServerDescription;
  readonly closed: Promise<Error | undefined>;
  readonly #caller: Caller;
  readonly #questions: Questions;
  readonly #subscriptions: Subscriptions;
  /** Tools that 2025-11-25 runs only as tasks. */
  readonly #taskTools = new Set<unknown>();
  #logLevel: LoggingLevel | undefined;

  /** `opening` is the answer to `initialize`. */
  constructor(caller: Caller, opening: Result) {
    this.#caller = caller;
    this.closed = caller.closed;
    this.#questions = new Questions(caller);
    this.#subscriptions = new Subscriptions(caller);
    caller.onUnsolicited = (message, via) => this.#receive(message, via);
    this.#begin(opening, caller.setup.logLevel);
  }

  /** Carries on in a new session, after the server forgot the old one. */
  resume(opening: Result): void {
    this.#begin(opening, this.#logLevel);
    for (const uri of this.#subscriptions.uris()) this.#tell('resources/subscribe', { uri });
    this.announceEverything();
  }

  /** For a transport that may have missed notifications. */
  announceEverything(): void {
    this.#subscriptions.announceEverything();
  }

  request(method: string, params: Params, options: RequestOptions): Promise<Result> {
    if (method === 'server/discover') return Promise.resolve(this.#discovery());
    if (method === 'subscriptions/listen') return this.#subscriptions.listen(params, this.server.capabilities, options);
    if (method === OFFER_ROOTS) return this.#questions.offerRoots(options);
    const sent = params._meta || params.inputResponses ? this.#withoutModernFields(params) : params;
    let answer: Promise<Result>;
    if (method === 'tools/list') answer = this.#listTools(sent, options);
    else if (method === 'tools/call' && this.#taskTools.has(params.name)) answer = this.#callAsTask(sent, options);
    else answer = this.#caller.request(method, sent, options);
    return answer.catch((error: unknown) => translateError(error, method, params));
  }

  close(): Promise<void> {
    return this.#caller.close();
  }

  #begin(opening: Result, logLevel: LoggingLevel | undefined): void {
    const protocolVersion = String(opening.protocolVersion ?? '2024-11-05');
    this.server = describeServer(this.#caller, opening, { era: 'legacy', protocolVersion, info: opening.serverInfo });
    this.#caller.send({ jsonrpc: '2.0', method: 'notifications/initialized' });
    this.#logLevel = undefined;
    this.#askForLogs(logLevel);
  }

  /** A request whose failure costs only a nicety. */
  #tell(method: string, params: Params): void {
    this.#caller.request(method, params, { background: true }).catch(() => {});
  }

  /** The level belongs to the session here, so it only ever grows more talkative. */
  #askForLogs(level: LoggingLevel | undefined): void {
    if (!level || !this.server.capabilities.logging) return;
    if (this.#logLevel && LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(this.#logLevel)) return;
    this.#logLevel = level;
    this.#tell('logging/setLevel', { level });
  }

  #withoutModernFields({ _meta, inputResponses: _, ...params }: Params): Params {
    this.#askForLogs(_meta?.[META_LOG_LEVEL] as LoggingLevel | undefined);
    const kept = Object.entries(_meta ?? {}).filter(([key]) => !MODERN_META.includes(key));
    return kept.length > 0 ? { ...params, _meta: Object.fromEntries(kept) } : params;
  }

  #discovery(): Result {
    const { capabilities, instructions, info } = this.server;
    return { supportedVersions: [PROTOCOL_VERSION], capabilities, instructions, _meta: { [META_SERVER_INFO]: info } };
  }

  async #listTools(params: Params, options: RequestOptions): Promise<Result> {
    const page = await this.#caller.request('tools/list', params, options);
    for (const tool of Array.isArray(page.tools) ? page.tools : []) {
      if (tool?.execution?.taskSupport === 'required') this.#taskTools.add(tool.name);
      else this.#taskTools.delete(tool?.name);
    }
    return page;
  }

  async #callAsTask(params: Params, options: RequestOptions): Promise<Result> {
    const created = await this.#caller.request('tools/call', { ...params, task: {} }, options);
    if (!isObject(created.task)) return created;
    const { taskId } = created.task;
    try {
      return await this.#caller.request('tasks/result', { taskId }, { ...options, timeout: Infinity });
    } catch (error) {
      if (!(error instanceof McpError)) this.#tell('tasks/cancel', { taskId });
      throw error;
    }
  }

  #receive(message: RpcMessage, via: Call | undefined): void {
    const [method, params] = [message.method as string, isObject(message.params) ? message.params : {}];
    if (message.id !== undefined && message.id !== null) void this.#questions.answer(message, via);
    else if (method === 'notifications/cancelled') this.#questions.withdraw(params.requestId);
    else {
      this.#subscriptions.announce(method, params);
      // A link has an id of its own, and may be visited long after its call.
      this.#caller.notify(method, params, method === LINK_VISITED ? undefined : via);
    }
  }
}

function translateError(error: unknown, method: string, params: Params): Result {
  if (!(error instanceof McpError)) throw error;
  if (error.code === RESOURCE_NOT_FOUND && method === 'resources/read') {
    throw new McpError(ErrorCode.InvalidParams, error.reason, error.data, error.server);
  }
  if (error.code === ErrorCode.InvalidRequest && isObject(error.data) && error.data.requiredCapabilities) {
    throw new McpError(ErrorCode.MissingClientCapability, error.reason, error.data, error.server);
  }
  const links = linksIn(error);
  const answers = Object.values(params.inputResponses ?? {});
  if (!links || answers.some((answer) => answer?.action !== 'accept')) throw error;
  return askForLinks(links, error);
}
