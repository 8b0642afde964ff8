import type { InputContext, InputHandlers } from '../client/options.js';
import type { Hub } from '../hub/hub.js';
import { DEFAULT_TOOL_BUDGET, type ToolBudget } from '../hub/search-tools.js';
import type { ServerSource } from '../hub/types.js';
import type { Model } from '../models/types.js';
import { UsageError } from '../platform/errors.js';
import type { JsonObject } from '../platform/json.js';
import type { CallToolResult, CreateMessageRequestParams } from '../protocol/types.js';
import type { Schema } from '../schema/index.js';
import type { Conversation } from './conversation.js';
import type { AgentCall, Approval, ApprovalRequest, ModelExchange } from './events.js';
import type { FunctionTool } from './function-tools.js';

type MaybePromise<T> = T | Promise<T>;

export interface AgentLimits extends ToolBudget {
  /** Model requests for one question. Default 30. */
  maxRounds?: number;
  /** Rounds in a row that only repeat earlier calls and get the same results. Default 5. */
  maxRepeats?: number;
  /** Characters of one result shown to the model; it can page the rest. Default 40,000. */
  maxResultChars?: number;
  /** Bytes of images in one result shown to the model. Default 3.75 MB, the least that a provider takes. */
  maxImageBytes?: number;
  /** Characters of one server's instructions and resources in the system prompt. Default 8,000. */
  maxServerContextChars?: number;
  /** The same, for all servers together. Default 24,000. */
  maxContextChars?: number;
}

export type CallDecision =
  /** Use these arguments instead. They are checked, and approved, like the model's. */
  | { arguments: JsonObject }
  /** Do not run the tool: this is its result, as a tool's handler would return it. */
  | { result: unknown }
  /** Do not run the tool, and give the model this reason. */
  | { deny: string };

export interface AgentOptions extends AgentLimits, InputHandlers {
  /** `provider/id`, or a model of your own. By default, the provider whose key is set, else a running Ollama. */
  model?: Model | string;
  /** The agent makes a hub of these, and closes it. */
  servers?: Record<string, ServerSource>;
  /** In place of `servers`: a hub that you close yourself. */
  hub?: Hub;
  /** Plain functions as tools, by name. */
  tools?: Record<string, FunctionTool | (() => unknown)>;
  system?: string;
  temperature?: number;
  /** URIs of resources to put in the system prompt in full, or `all`. */
  context?: string[];
  conversation?: Conversation;
  /** Decides on calls that need approval, one at a time. Without it they are denied. */
  approve?: 'all' | ((request: ApprovalRequest) => MaybePromise<Approval | boolean>);
  /** `false` neither reads nor writes the user's stored "always" approvals. */
  storeApprovals?: boolean;
  /** Lets servers use the agent's model whenever this returns true. `onSample` takes full control instead. */
  approveSampling?(request: CreateMessageRequestParams, context: InputContext): MaybePromise<boolean>;
  /** Show the model a result's structured content even when the result also has text. */
  preferStructured?: boolean;
  /** Runs once a call's arguments are checked, before approval. If it throws, the call fails without running. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a hook that only watches returns nothing
  beforeCall?(call: AgentCall, context: { signal: AbortSignal }): MaybePromise<CallDecision | void>;
  /** May return a replacement for the result. If it throws, the model sees the error and none of the result. */
  afterCall?(call: AgentCall, result: CallToolResult): unknown;
  /** Sees each model request, and then its reply or failure. */
  onModel?(exchange: ModelExchange): void;
}

export interface TurnOptions<S extends Schema = Schema> {
  signal?: AbortSignal;
  /** Asks for a final answer that fits this schema, in `result.output`. */
  output?: S;
}

export type Limits = Required<AgentLimits>;

const DEFAULT_LIMITS: Limits = {
  ...DEFAULT_TOOL_BUDGET,
  maxRounds: 30,
  maxRepeats: 5,
  maxResultChars: 40_000,
  maxImageBytes: 3_750_000,
  maxServerContextChars: 8000,
  maxContextChars: 24_000,
};
/** A page needs room for some text beside the note on how to read on. */
export const MIN_RESULT_CHARS = 500;
const LEAST: Partial<Limits> = { maxRounds: 1, maxRepeats: 1, maxResultChars: MIN_RESULT_CHARS };

export function limitsOf(options: AgentLimits): Limits {
  const limits = { ...DEFAULT_LIMITS };
  for (const name of Object.keys(limits) as (keyof Limits)[]) {
    const value = options[name] ?? limits[name];
    const least = LEAST[name] ?? 0;
    if (typeof value !== 'number' || !(value >= least)) {
      throw new UsageError(`${name} must be a number of at least ${least}, not ${value}.`);
    }
    limits[name] = Math.floor(value);
  }
  return limits;
}
