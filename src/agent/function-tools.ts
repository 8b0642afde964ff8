import { messageOf, UsageError } from '../platform/errors.js';
import { compileSchema, type InferArguments, type Schema, toToolResult } from '../schema/index.js';
import type { AgentTool, CallContext, Runner } from './tool.js';

export interface FunctionTool<S extends Schema = Schema> {
  description?: string;
  /** A Standard Schema, a bare zod shape or JSON Schema. Without one, the tool takes no arguments. */
  inputSchema?: S;
  /** Your own functions run without approval, unless this is set. */
  needsApproval?: boolean;
  /** May return a string, a number, an object or a full result. What it throws goes to the model as an error. */
  run(args: InferArguments<S>, context: CallContext): unknown;
}

/** Returns the tool as it is, with the arguments of `run` inferred from the schema. */
export function defineTool<const S extends Schema>(tool: FunctionTool<S>): FunctionTool {
  return tool as FunctionTool;
}

export function functionTool(name: string, given: FunctionTool | (() => unknown)): AgentTool {
  const tool: FunctionTool = typeof given === 'function' ? { run: given } : given;
  try {
    if (typeof tool.run !== 'function') throw new TypeError('Give a function, or an object with "run".');
    const schema = compileSchema(tool.inputSchema ?? { type: 'object', properties: {} });
    const definition = { name, description: tool.description, inputSchema: schema.jsonSchema };
    const runner: Runner = {
      schema,
      permission: tool.needsApproval ? { definition } : undefined,
      run: async (value, { signal, progress }) => toToolResult(await tool.run(value, { signal, progress })),
    };
    return { definition, prepare: () => runner };
  } catch (error) {
    throw new UsageError(`The tool "${name}" cannot be used. ${messageOf(error)}`, { cause: error });
  }
}
