import type { HubTool } from '../hub/types.js';
import type { ModelTool } from '../models/types.js';
import type { JsonObject } from '../platform/json.js';
import type { CallToolResult, Progress } from '../protocol/types.js';
import type { CompiledSchema } from '../schema/index.js';
import type { ResultRoom } from './results.js';

export interface CallContext {
  signal: AbortSignal;
  progress(progress: Progress): void;
}

/** What an "always" is given to. */
export interface Permission {
  /** Absent for a plain function, whose approval lasts as long as the agent. */
  server?: { name: string; fingerprint: string };
  definition: ModelTool & Pick<Partial<HubTool>, 'title' | 'annotations' | 'outputSchema'>;
}

/** A tool that is ready to be called. */
export interface Runner {
  schema: CompiledSchema;
  /** Absent if the call needs no approval. */
  permission?: Permission;
  /** `value` is the arguments as the schema gave them back. */
  run(value: JsonObject, context: CallContext & { room: ResultRoom }): CallToolResult | Promise<CallToolResult>;
}

/** Anything that the model can call: a server's tool, a plain function, or one of the agent's own. */
export interface AgentTool {
  definition: ModelTool;
  /** Where a call with these arguments goes, if to a server. May throw an error for the model to correct. */
  destination?(args: JsonObject): { server: string; tool: string };
  /** May start a server, since only its live definition counts. */
  prepare(args: JsonObject, signal: AbortSignal): Runner | Promise<Runner>;
  /** Its results are already cut to fit. */
  pages?: true;
}
