// 2026-07-28 results and errors in the form that an older revision knows. Unknown fields pass through.
import { isObject, stringifyJson } from '../../platform/json.js';
import { META_SERVER_INFO, TASKS_EXTENSION } from '../../protocol/constants.js';
import { contentText } from '../../protocol/content.js';
import { ErrorCode, McpError } from '../../protocol/errors.js';
import type { ContentBlock, JsonSchema, Meta, PromptMessage, Result, Tool } from '../../protocol/types.js';
import type { McpRequest } from '../../rpc/service.js';
import { RESOURCE_NOT_FOUND } from '../constants.js';

/** The revision that introduced each later kind of content. Revisions are dates, so they compare as text. */
const INTRODUCED: Record<string, string | undefined> = { audio: '2025-03-26', resource_link: '2025-06-18' };
const STRUCTURED_OUTPUT = '2025-06-18';

export function withoutKey(meta: Meta | undefined, key: string): Meta | undefined {
  if (meta?.[key] === undefined) return meta;
  let rest: Meta | undefined;
  for (const name in meta) {
    if (name === key) continue;
    rest ??= {};
    rest[name] = meta[name];
  }
  return rest;
}

/** Either side's capabilities without tasks, which mean something else in each era. */
export function withoutTasks(capabilities: unknown): Record<string, unknown> {
  if (!isObject(capabilities)) return {};
  const { tasks: _tasks, extensions, ...rest } = capabilities;
  const others = isObject(extensions) ? withoutKey(extensions, TASKS_EXTENSION) : undefined;
  return others ? { ...rest, extensions: others } : rest;
}

function downgradeBlock(block: ContentBlock, version: string): ContentBlock {
  if (version >= (INTRODUCED[block?.type] ?? version)) return block;
  return { type: 'text', text: contentText(block), annotations: block.annotations };
}

/** Older revisions take only an object as structured output, so any other value travels as `{ result }`. */
function downgradeOutputSchema(schema: JsonSchema): JsonSchema | undefined {
  const { $schema, ...result } = schema;
  const neverObject = schema.type !== undefined && ![schema.type].flat().includes('object');
  // No schema is better than one that fits only some results, or whose references point to the wrong place.
  if (!neverObject || stringifyJson(schema).includes('"$ref"')) return undefined;
  return { $schema, type: 'object', properties: { result }, required: ['result'] };
}

function downgradeTool(tool: Tool): unknown {
  const schema = tool.outputSchema as JsonSchema | undefined;
  return !schema || schema.type === 'object' ? tool : { ...tool, outputSchema: downgradeOutputSchema(schema) };
}

function downgradeToolResult(result: Result, version: string): void {
  const structured = result.structuredContent;
  if (structured !== undefined && !isObject(structured)) result.structuredContent = { result: structured };
  if (version >= STRUCTURED_OUTPUT || !Array.isArray(result.content)) return;
  const content = result.content.map((block) => downgradeBlock(block, version));
  if (structured !== undefined && !content.some((block) => block.type === 'text')) {
    content.push({ type: 'text', text: stringifyJson(structured) });
  }
  result.content = content;
}

export function downgradeResult(method: string, modern: Result, version: string): Result {
  // Blanking a field of a copy is much cheaper than deleting it, and JSON leaves it out all the same.
  const result = { ...modern };
  if (result.resultType !== undefined) result.resultType = undefined;
  if (result._meta) result._meta = withoutKey(result._meta, META_SERVER_INFO);
  if (method === 'tools/call') {
    downgradeToolResult(result, version);
    return result;
  }
  if (result.cacheScope !== undefined) result.ttlMs = result.cacheScope = undefined;
  if (method === 'tools/list' && Array.isArray(result.tools)) result.tools = result.tools.map(downgradeTool);
  if (method === 'prompts/get' && Array.isArray(result.messages)) {
    result.messages = result.messages.map((message: PromptMessage) => ({
      ...message,
      content: downgradeBlock(message.content, version),
    }));
  }
  return result;
}

export function downgradeError({ method, params }: McpRequest, error: unknown): unknown {
  if (!(error instanceof McpError)) return error;
  if (error.code === ErrorCode.InvalidParams && method === 'resources/read' && typeof params.uri === 'string') {
    return new McpError(RESOURCE_NOT_FOUND, error.reason, error.data);
  }
  if (error.code !== ErrorCode.MissingClientCapability) return error;
  return new McpError(ErrorCode.InvalidRequest, error.reason, error.data);
}
