import type { JsonSchema } from '../protocol/types.js';

export type Part = { type: 'text'; text: string } | { type: 'image'; data: string; mimeType: string };

export interface ToolCall {
  /** Unique in the conversation. */
  id: string;
  /** The name given in `ModelTool`, never a provider's alias. */
  name: string;
  /** Integers past 2^53 are `bigint`. Empty if `problem` is set. */
  arguments: Record<string, unknown>;
  /** Why the model's arguments could not be read. Such a call must not run. */
  problem?: string;
}

export interface UserMessage {
  role: 'user';
  content: Part[];
}

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  reasoning?: string;
  toolCalls: ToolCall[];
  /** Opaque JSON that `model` needs back, such as signatures. Other models ignore it. */
  replay?: { model: string; data: unknown };
}

export interface ToolMessage {
  role: 'tool';
  callId: string;
  name: string;
  content: Part[];
  isError: boolean;
}

/** Plain JSON, and never changed once made, so adapters may cache by identity. */
export type Message = UserMessage | AssistantMessage | ToolMessage;

/** A tool as its server defines it. Adapters make the name and schema fit their provider, and undo that on calls. */
export interface ModelTool {
  name: string;
  description?: string;
  inputSchema: JsonSchema;
}

export interface ModelRequest {
  system?: string;
  messages: readonly Message[];
  /** Pass the same array while the tools are unchanged: adapters cache their translation by identity. */
  tools: readonly ModelTool[];
  temperature?: number;
  maxTokens?: number;
  signal?: AbortSignal;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  /** The part of `inputTokens` that came from the provider's cache. */
  cachedTokens?: number;
}

export type FinishReason = 'stop' | 'tool-calls' | 'length' | 'refusal';

export type ModelEvent =
  | { type: 'text'; text: string }
  | { type: 'reasoning'; text: string }
  /** The request failed and is sent again: discard the text and reasoning so far. */
  | { type: 'retry'; attempt: number; delay: number; reason: string }
  | { type: 'warning'; message: string }
  /** Always last. A stream that cannot finish throws instead, so no partial call ever runs. */
  | { type: 'finish'; message: AssistantMessage; reason: FinishReason; usage?: Usage };

export interface Model {
  /** `provider/id`. */
  readonly id: string;
  /** In tokens, if known. */
  readonly contextWindow?: number;
  stream(request: ModelRequest): AsyncIterable<ModelEvent>;
  close?(): Promise<void>;
}
