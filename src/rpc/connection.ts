import type {
  Implementation,
  InputRequest,
  InputResponse,
  LoggingLevel,
  Params,
  Progress,
  Result,
  ServerCapabilities,
} from '../protocol/types.js';
import type { Cancellation } from './cancellation.js';
import type { Notify } from './service.js';

export interface LogMessage {
  level: LoggingLevel;
  logger?: string;
  data: unknown;
}

/** Something off-spec that the client put up with. */
export interface Oddity {
  kind:
    | 'stray-output'
    | 'invalid-encoding'
    | 'null-field'
    | 'pagination'
    | 'bad-item'
    | 'bad-schema'
    | 'bad-result'
    | 'oversized';
  message: string;
}

/** Answers a server's question: an elicitation, a sampling request or a request for roots. */
export type InputHandler = (request: InputRequest, signal: AbortSignal) => InputResponse | Promise<InputResponse>;

/** Decides what becomes of the messages that name no request, on a connection that several callers share. */
export interface Referee {
  onNotification: Notify;
  onInput: InputHandler;
  /** A request was given up, though the server may still be working on it. */
  onAbandoned(id: number, options: RequestOptions): void;
  /** The server answered a request that is no longer awaited. */
  onLateAnswer(id: number): void;
}

export interface RequestOptions {
  signal?: AbortSignal;
  /** In place of `signal`, to pass a served request's cancellation on at no cost. */
  cancellation?: Cancellation;
  /** Milliseconds without progress. */
  timeout?: number;
  /** Milliseconds in all. */
  maxTotalTimeout?: number;
  /** The request does not keep the process alive. */
  background?: boolean;
  onprogress?(progress: Progress): void;
  /** Every other notification known to belong to this request, such as a log line. */
  onNotification?: Notify;
  /**
   * Answers this request's questions in place of the client's handlers. A handshake-era server on stdio cannot say
   * which request a question belongs to, so there it is used only while this is the one request in flight.
   */
  onInput?: InputHandler;
  /** Takes over the connection from this request on. `onNotification` and `onInput` then get only what is certain. */
  referee?: Referee;
}

export interface ServerDescription {
  /** `modern` is 2026-07-28; `legacy` opens with `initialize`. */
  era: 'modern' | 'legacy';
  transport: 'stdio' | 'http' | 'sse' | 'memory';
  protocolVersion: string;
  info: Implementation;
  capabilities: ServerCapabilities;
  instructions?: string;
}

/** An open line to one server, on which everything has its 2026-07-28 form. */
export interface Connection {
  readonly server: ServerDescription;
  /** One round trip. Keys in `params._meta` win over the connection's own. */
  request(method: string, params: Params, options: RequestOptions): Promise<Result>;
  /** Resolves when the connection ends: with the cause, or with nothing after `close()`. */
  readonly closed: Promise<Error | undefined>;
  close(): Promise<void>;
}
