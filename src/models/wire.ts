// What a remote model asks of the code that speaks one API.
import { LocalError } from '../platform/errors.js';
import type { Provider, Quirks } from './providers.js';
import type { FittedTools } from './tools/fitted-tools.js';
import type { ModelEvent, ModelRequest, Usage } from './types.js';

export interface Endpoint {
  /** `provider/id`. */
  id: string;
  /** The id that the provider knows. */
  model: string;
  /** The provider's name in messages. */
  label: string;
  /** Absent for an endpoint given by its URL. */
  provider?: Provider;
  quirks: Quirks;
  /** Its path does not end in a slash. */
  baseUrl: URL;
  key?: string;
  /** The variable that the key came from, or should. */
  keyVariable?: string;
  retries: number;
  /** Milliseconds of silence to put up with. */
  idleTimeout: number;
  maxResponseBytes: number;
}

/** What a request can do without, if the endpoint refuses it. */
export type Extra = 'images' | 'temperature' | 'stream_options' | 'parallel_tool_calls' | 'max_tokens' | 'thinking';

/** A call as the model wrote it. */
export interface WrittenCall {
  id: string;
  name: string;
  /** JSON text. */
  arguments: string;
  /** The arguments passed through floating point on their way here. */
  rounded?: boolean;
}

export interface Reply {
  text: string;
  reasoning: string;
  calls: WrittenCall[];
  ending: 'stop' | 'length' | 'refusal';
  usage?: Usage;
  /** What the same model needs back. It refers to calls by position, since their ids may yet change. */
  replay?: unknown;
}

export type Progress = Extract<ModelEvent, { type: 'text' | 'reasoning' | 'warning' }>;

/** One try at a request. */
export interface Attempt {
  request: ModelRequest;
  tools: FittedTools;
  /** The same set until it changes. */
  without: ReadonlySet<Extra>;
  emit(event: Progress): void;
  /** Receives a function that drops the request. */
  onStart(drop: () => void): void;
}

export interface Wire {
  readonly contextWindow?: number;
  send(attempt: Attempt): Promise<Reply>;
}

/** The provider reported an error, by status or inside its stream. */
export class Refusal extends Error {
  readonly status: number | undefined;
  readonly headers: Record<string, string | string[] | undefined>;

  constructor(body: string, status?: number, headers: Refusal['headers'] = {}) {
    super(body);
    this.status = status;
    this.headers = headers;
  }
}

/** The answer cannot be used, although another attempt may do better. The message follows the provider's name. */
export class BadReply extends Error {}

export const CUT_OFF = 'broke off its answer before the end. No tool call in it was run.';
export const NOT_JSON = 'sent an answer that cannot be read.';

export const tooLarge = (maxBytes: number): LocalError =>
  new LocalError('limit', `The answer is larger than ${maxBytes} bytes`);
