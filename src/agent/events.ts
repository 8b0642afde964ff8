import type { AssistantMessage, FinishReason, ModelRequest, ToolCall, Usage } from '../models/types.js';
import type { CallToolResult, Progress } from '../protocol/types.js';

/** A call as people should see it: the real tool, even if the model reached it through search. */
export interface AgentCall extends Pick<ToolCall, 'id' | 'name' | 'arguments'> {
  /** Absent for plain functions and the agent's own tools. */
  server?: string;
  /** The tool's name on its server. */
  tool: string;
}

export type CallOutcome = 'ok' | 'error' | 'denied' | 'aborted';

export interface ApprovalRequest {
  call: AgentCall;
  description?: string;
  /** Set when an earlier "always" lapsed: what changed in the tool's definition, a line for each change. */
  changes?: string[];
  signal: AbortSignal;
}

export type Approval = 'once' | 'always' | 'deny';

export interface AgentResult<Output = unknown> {
  /** The last round's text. */
  text: string;
  /** The typed final answer, if a schema was given. */
  output?: Output;
  stopped: Exclude<FinishReason, 'tool-calls'> | 'max-rounds' | 'repeating';
  rounds: number;
  usage: Usage;
}

export type AgentEvent<Output = unknown> =
  /** A model request starts. Rounds count from 1. */
  | { type: 'round'; round: number }
  | { type: 'text'; text: string }
  | { type: 'reasoning'; text: string }
  /** Discard this round's text and reasoning so far. */
  | { type: 'retry'; attempt: number; delay: number; reason: string }
  /** The model has finished this round. With `calls` above 0, its text was not the answer. */
  | { type: 'response'; calls: number; usage?: Usage }
  | { type: 'call'; call: AgentCall }
  /** The tool itself begins: its server is up and the call is allowed. The arguments are now final. */
  | { type: 'running'; call: AgentCall }
  | { type: 'progress'; call: AgentCall; progress: Progress }
  /** Exactly one for each `call`. `text` is what the model is shown. */
  | { type: 'result'; call: AgentCall; outcome: CallOutcome; result: CallToolResult; text: string; duration: number }
  /** Older turns were summarised for the model. */
  | { type: 'summarised'; messages: number }
  /** Something the user should know, such as a missing server or the round limit. */
  | { type: 'warning'; message: string }
  | { type: 'done'; result: AgentResult<Output> };

/** A model request, and later its end under the same `id`. Durations are in milliseconds. */
export type ModelExchange = { id: number; model: string; purpose: 'answer' | 'summary' | 'sampling' } & (
  | { type: 'request'; request: Omit<ModelRequest, 'signal'> }
  | { type: 'reply'; message: AssistantMessage; reason: FinishReason; usage?: Usage; duration: number }
  | { type: 'failure'; error: string; duration: number }
);
