import { messageOf } from '../platform/errors.js';
import { McpError } from '../protocol/errors.js';
import { headerMarks } from '../protocol/mirrored-headers.js';
import type { CallToolResult, JsonSchema, Result, Tool, ToolAnnotations } from '../protocol/types.js';
import {
  type CompiledSchema,
  compileSchema,
  isToolResult,
  type Schema,
  type SchemaOptions,
  toToolResult,
  type Outcome as Validation,
} from '../schema/index.js';
import { andThen, type Call, isInputRequired, isPending, type Outcome } from './call.js';
import { type AnyHandler, type CommonConfig, type HandlerFor, type Invoke, invoker } from './handlers.js';
import { defined } from './registry.js';
import { objectParam } from './requests.js';

export interface ToolConfig<Input extends Schema | undefined = Schema | undefined> extends CommonConfig {
  inputSchema?: Input;
  outputSchema?: Schema;
  annotations?: ToolAnnotations;
}

/** Returns a string, a number, an object or a full result. */
export type ToolHandler<Input extends Schema | undefined = undefined> = HandlerFor<Input, unknown>;
export type ToolDefinition = ToolConfig & { name: string; callback: AnyHandler };
export type ToolUpdates = ToolConfig & { name?: string | null; paramsSchema?: Schema; callback?: AnyHandler };

export interface ToolEntry {
  listed: Tool;
  input: CompiledSchema | undefined;
  output: CompiledSchema | undefined;
  invoke: Invoke;
}

function asArguments(schema: JsonSchema = {}): Tool['inputSchema'] {
  if (schema.type !== undefined && schema.type !== 'object') {
    throw new TypeError(`Its inputSchema must describe an object, not ${schema.type}.`);
  }
  const { problem } = headerMarks(schema);
  if (problem) throw new TypeError(`HTTP clients would hide it, since ${problem}.`);
  return Object.keys(schema).length === 0 ? { type: 'object', properties: {} } : { type: 'object', ...schema };
}

export function buildTool(definition: ToolDefinition, { validationTimeout }: SchemaOptions): ToolEntry {
  const { name, title, description, inputSchema, outputSchema, annotations, icons, _meta } = definition;
  const input = inputSchema && compileSchema(inputSchema, { validationTimeout });
  const output = outputSchema && compileSchema(outputSchema, { validationTimeout, io: 'output' });
  const schemas = { inputSchema: asArguments(input?.jsonSchema), outputSchema: output?.jsonSchema };
  const listed = defined({ name, title, description, ...schemas, annotations, icons, _meta });
  return { listed, input, output, invoke: invoker(definition, input ? 1 : 0) };
}

const toolError = (text: string): Result => ({
  resultType: 'complete',
  content: [{ type: 'text', text }],
  isError: true,
});
const complete = (result: CallToolResult): Result => ({ resultType: 'complete', ...result });

/** An `McpError` of the handler's own refuses the request. Any other error, another server's too, is the tool's. */
function failure(error: unknown): Result {
  if (error instanceof McpError && error.server === undefined) throw error;
  return toolError(messageOf(error));
}

function checkOutput(tool: ToolEntry, output: CompiledSchema, returned: unknown): Outcome {
  const full = isToolResult(returned) ? returned : undefined;
  if (full?.isError) return complete(toToolResult(full));
  return andThen(output.validate(full ? full.structuredContent : returned), (checked) => {
    if ('problem' in checked) {
      return toolError(`The result of ${tool.listed.name} does not fit its outputSchema: ${checked.problem}`);
    }
    const content = typeof returned === 'string' ? toToolResult(returned).content : [];
    return complete(toToolResult({ content, ...full, structuredContent: checked.value }));
  });
}

function finish(tool: ToolEntry, returned: unknown): Outcome {
  if (isInputRequired(returned)) return returned;
  if (tool.output) return checkOutput(tool, tool.output, returned);
  const result: Result = toToolResult(returned);
  // The handler's own object may be shared or frozen.
  if (result === returned) return complete(result as CallToolResult);
  result.resultType = 'complete';
  return result;
}

async function finishLater(tool: ToolEntry, returned: PromiseLike<unknown>): Promise<Result> {
  try {
    const outcome = finish(tool, await returned);
    return outcome instanceof Promise ? await outcome : outcome;
  } catch (error) {
    return failure(error);
  }
}

function run(tool: ToolEntry, call: Call, args: Validation): Outcome {
  if ('problem' in args) return toolError(`Invalid arguments for ${tool.listed.name}: ${args.problem}`);
  const returned = tool.invoke(call, args.value);
  if (isPending(returned)) return finishLater(tool, returned);
  const outcome = finish(tool, returned);
  return outcome instanceof Promise ? outcome.catch(failure) : outcome;
}

async function runLater(tool: ToolEntry, call: Call, args: Promise<Validation>): Promise<Result> {
  return run(tool, call, await args);
}

/** The hot path: no closure or promise is made unless the schema or the handler is asynchronous. */
export function callTool(tool: ToolEntry, call: Call): Outcome {
  const value = objectParam(call.request.params, 'arguments');
  try {
    const args = tool.input ? tool.input.validate(value) : { value };
    return args instanceof Promise ? runLater(tool, call, args).catch(failure) : run(tool, call, args);
  } catch (error) {
    return failure(error);
  }
}
