import type { ConnectionLimits, ProcessTarget, UrlTarget } from '../platform/targets.js';
import type {
  ClientCapabilities,
  CreateMessageRequestParams,
  CreateMessageResult,
  ElicitRequestParams,
  ElicitResult,
  Implementation,
  LoggingLevel,
  Root,
} from '../protocol/types.js';
import type { LogMessage, Oddity } from '../rpc/connection.js';
import type { MessageTap, Notify, Service } from '../rpc/service.js';

export type { Oddity };
export type Target = ProcessTarget | UrlTarget | Service;

export interface InputContext {
  /** The name of the server that asks. */
  server: string;
  /** Aborts when the answer is no longer wanted. */
  signal: AbortSignal;
}

/** Each handler serves both eras, and giving one declares the matching capability. */
export interface InputHandlers {
  onElicit?(request: ElicitRequestParams, context: InputContext): ElicitResult | Promise<ElicitResult>;
  onSample?(
    request: CreateMessageRequestParams,
    context: InputContext,
  ): CreateMessageResult | Promise<CreateMessageResult>;
  roots?: Root[] | (() => Root[] | Promise<Root[]>);
}

export interface ConnectOptions extends ConnectionLimits, InputHandlers {
  /** What messages call this server. Defaults to its command or URL. */
  name?: string;
  clientInfo?: Implementation;
  /** Added to the capabilities that the handlers imply. */
  capabilities?: ClientCapabilities;
  /** Rounds of questions for one request. Default 20. */
  maxInputRounds?: number;
  /** Skips detection when `legacy`. */
  era?: 'modern' | 'legacy';
  /** Aborts the start only. */
  signal?: AbortSignal;
  /** The least severe log level to ask for. Defaults to `info` if `onLog` is given. */
  logLevel?: LoggingLevel;
  onLog?(message: LogMessage): void;
  /** Each notification that no request or subscription listens for, such as a vendor's own. */
  onNotification?: Notify;
  /** Each line of a local server's stderr. */
  onStderr?(line: string): void;
  /** Called once for each distinct oddity. */
  onOddity?(oddity: Oddity): void;
  onMessage?: MessageTap;
  /** Shows the user an OAuth sign-in page. Without it, a server that needs a new sign-in fails with the fix. */
  onSignIn?(url: URL, context: InputContext): unknown;
}
