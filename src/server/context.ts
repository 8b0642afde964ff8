import { META_CLIENT_INFO, META_LOG_LEVEL, wantsLog } from '../protocol/constants.js';
import type {
  ClientCapabilities,
  CreateMessageRequestParams,
  CreateMessageResult,
  Implementation,
  LoggingLevel,
  Meta,
  Params,
  RequestId,
  Root,
} from '../protocol/types.js';
import { ServedCall } from '../rpc/dispatcher.js';
import type { Identity } from '../rpc/service.js';
import { type InferArguments, type Schema, toJson } from '../schema/index.js';
import type { Call } from './call.js';
import { capabilitiesOf } from './requests.js';
import { SdkContext } from './sdk-context.js';

export interface AskOptions {
  /** Names the question on the wire. By default it is named after its content. */
  key?: string;
}

export type FormAnswer<Content> =
  { action: 'accept'; content: Content } | { action: 'decline' | 'cancel'; content?: undefined };

export interface Elicit {
  /** Has the user fill in a form of flat fields. The answer is checked against the schema. */
  <const S extends Schema>(
    form: { mode?: 'form'; message: string; requestedSchema: S },
    options?: AskOptions,
  ): Promise<FormAnswer<InferArguments<S>>>;
  /** Sends the user to a page, for secrets and payments. `accept` means that they agreed to go. */
  (
    visit: { mode?: 'url'; message: string; url: string },
    options?: AskOptions,
  ): Promise<{ action: 'accept' | 'decline' | 'cancel' }>;
}

/**
 * A handler's last argument. Functions are getters, so that they can be destructured and cost nothing unless used.
 *
 * A question that has no answer yet ends this run of the handler: its promise never settles, and the handler
 * runs again from the top when the answer comes.
 */
export class Context extends SdkContext {
  readonly #call: Call;
  #progress = Number.NEGATIVE_INFINITY;

  constructor(call: Call) {
    super(call);
    this.#call = call;
  }

  /** Aborted when the caller cancels, or when this run ends in a question. */
  get signal(): AbortSignal {
    return this.#call.cancellation.signal;
  }

  get requestId(): RequestId {
    return this.#call.request.id;
  }

  get _meta(): Meta & { progressToken?: string | number } {
    return this.#call.request.params._meta ?? {};
  }

  /** Who is calling, if the transport checks credentials. */
  get identity(): Identity | undefined {
    return this.#call.exchange.identity;
  }

  /** What the client says about itself. Nobody has verified it. */
  get client(): { info?: Implementation; capabilities: ClientCapabilities } {
    const info = this._meta[META_CLIENT_INFO] as Implementation | undefined;
    return { info, capabilities: capabilitiesOf(this.#call.request.params) };
  }

  /** Reads a header of the HTTP request, if there is one. */
  get header(): (name: string) => string | undefined {
    return (name) => this.#call.exchange.header?.(name.toLowerCase());
  }

  /** Sends a notification on this request's stream, unless the request is over. */
  get notify(): (method: string, params?: Params) => void {
    const call = this.#call;
    return (method, params) => {
      if (!call.answered && !call.exchange.cancelled) call.exchange.notify(method, params);
    };
  }

  /** Reports progress if the caller wants it. A value that does not rise is dropped. In a task, sets its status. */
  get progress(): (progress: number, total?: number, message?: string) => void {
    return (progress, total, message) => {
      if (!(progress > this.#progress)) return;
      this.#progress = progress;
      this.#call.interaction?.task?.describe(message ?? (total ? `${progress} of ${total}` : String(progress)));
      const { progressToken } = this._meta;
      if (progressToken != null) this.notify('notifications/progress', { progressToken, progress, total, message });
    };
  }

  /** Sends a log line if the caller asked for this level. */
  get log(): (level: LoggingLevel, data: unknown, logger?: string) => void {
    return (level, data, logger) => {
      if (!wantsLog(this._meta[META_LOG_LEVEL], level)) return;
      this.notify('notifications/message', { level, data: toJson(data ?? null).data, logger });
    };
  }

  /** Frees the HTTP connection of a handshake-era caller, who comes back for the result. Does nothing for others. */
  get closeStream(): () => void {
    const { exchange } = this.#call;
    return () => {
      if (exchange instanceof ServedCall) exchange.closeStream();
    };
  }

  get elicit(): Elicit {
    const elicit = async (params: Params, options?: AskOptions): Promise<unknown> =>
      (await this.#call.interact()).elicit(params, options?.key);
    return elicit as Elicit;
  }

  /** Asks the client's model. */
  get sample(): (params: CreateMessageRequestParams, options?: AskOptions) => Promise<CreateMessageResult> {
    return async (params, options) => (await this.#call.interact()).sample(params, options?.key);
  }

  /** Asks for the folders that the client works in. */
  get roots(): (options?: AskOptions) => Promise<Root[]> {
    return async (options) => (await this.#call.interact()).roots(options?.key);
  }

  /** Runs `step` in one round only; later rounds get its result, which must be JSON. */
  get once(): <T>(name: string, step: () => T | Promise<T>) => Promise<T> {
    return async (name, step) => (await this.#call.interact()).once(name, step);
  }

  /**
   * Answers the caller with a task, while the handler goes on. For a client without tasks it resolves to false
   * and the call simply goes on, or, with `required`, is refused.
   */
  get startTask(): (options?: { required?: boolean; pollInterval?: number }) => Promise<boolean> {
    return async (options = {}) => (await this.#call.interact()).startTask(options);
  }
}
