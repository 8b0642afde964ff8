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
import {
  type AnyHandler,
  type CommonConfig,
  compileArguments,
  type HandlerFor,
  type Invoke,
  invoker,
} from './handlers.js';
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
  const { problem } = headerMarks(schema);
  if (problem) throw new TypeError(`HTTP clients would hide it, since ${problem}.`);
  return Object.keys(schema).length === 0 ? { type: 'object', properties: {} } : { type: 'object', ...schema };
}

export function buildTool(definition: ToolDefinition, { validationTimeout }: SchemaOptions): ToolEntry {
  const { name, title, description, outputSchema, annotations, icons, _meta } = definition;
  const input = compileArguments(definition, 'inputSchema', { validationTimeout });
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

/** Libraries throw plain objects too, and a refused connection is an `AggregateError` with no message. */
function describeThrown(thrown: unknown): string {
  if (typeof thrown !== 'object' || thrown === null) return String(thrown || 'The tool failed and gave no reason.');
  const { message } = thrown as { message?: unknown };
  if (typeof message === 'string' && message) return message;
  if (thrown instanceof AggregateError) return thrown.errors.map(describeThrown).join('; ');
  if (thrown instanceof Error) return `${thrown.name}, with no message`;
  return process.getBuiltinModule('node:util').inspect(thrown, { depth: 0 });
}

/** Clients refuse a whole result for one such block, with a message that names neither the tool nor the cause. */
function checkBlocks({ content }: CallToolResult): void {
  for (const block of content) {
    if (block.type === 'text' && typeof block.text !== 'string') {
      throw new TypeError(`The handler returned a text block whose text is ${typeof block.text}, not a string.`);
    }
    if ((block.type === 'image' || block.type === 'audio') && (typeof block.data !== 'string' || !block.mimeType)) {
      throw new TypeError(`The handler returned an ${block.type} block without base64 data and a mimeType.`);
    }
  }
}

/** An `McpError` of the handler's own refuses the request. Any other error, another server's too, is the tool's. */
function failure(error: unknown): Result {
  if (error instanceof McpError && error.server === undefined) throw error;
  return toolError(describeThrown(error));
}

function complete(result: CallToolResult): Result {
  checkBlocks(result);
  return { resultType: 'complete', ...result };
}

function checkOutput(tool: ToolEntry, output: CompiledSchema, returned: unknown): Outcome {
  const { isError, content, structuredContent } = (returned ?? {}) as Partial<CallToolResult>;
  if (isError === true || returned instanceof Error) return complete(toToolResult(returned));
  // With nothing in it, `{ content: [] }` can only be data.
  const full = isToolResult(returned) && (content?.length || structuredContent !== undefined) ? returned : undefined;
  if (full && structuredContent === undefined) {
    return toolError(`${tool.listed.name} has an outputSchema, but its result has no structuredContent.`);
  }
  return andThen(output.validate(full ? structuredContent : returned), (checked) => {
    if ('problem' in checked) {
      return toolError(`The result of ${tool.listed.name} does not fit its outputSchema: ${checked.problem}`);
    }
    const blocks = typeof returned === 'string' ? toToolResult(returned).content : [];
    return complete(toToolResult({ content: blocks, ...full, structuredContent: checked.value }));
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
