// Reads results leniently: what can be repaired is, and what cannot costs only itself.
import { isObject, type JsonObject, stringifyJson } from '../platform/json.js';
import type { CallToolResult, ContentBlock, GetPromptResult, ReadResourceResult, Result } from '../protocol/types.js';
import type { CallerSetup } from '../rpc/caller.js';

type Report = CallerSetup['onOddity'];

/** Reads null fields as absent. */
export function dropNulls(fields: JsonObject, where: string, report: Report): void {
  for (const key in fields) {
    if (fields[key] !== null || key === 'structuredContent') continue;
    delete fields[key];
    report('null-field', `${where} has "${key}": null; leave the field out.`);
  }
}

function dropUnless(
  item: JsonObject,
  keys: string[],
  fits: (value: unknown) => boolean,
  where: string,
  report: Report,
): void {
  for (const key of keys) {
    if (item[key] === undefined || fits(item[key])) continue;
    delete item[key];
    report('bad-item', `${where} has a "${key}" of the wrong type, which is ignored.`);
  }
}

const isString = (value: unknown): value is string => typeof value === 'string';

/** Repairs what tools, prompts, resources and templates have in common. */
export function repairItem(item: JsonObject, where: string, report: Report): void {
  dropNulls(item, where, report);
  dropUnless(item, ['name', 'title', 'description', 'mimeType'], isString, where, report);
  dropUnless(item, ['annotations', 'outputSchema', '_meta'], isObject, where, report);
  dropUnless(item, ['arguments', 'icons'], Array.isArray, where, report);
  item.name ??= item.uri ?? item.uriTemplate;
  if (isObject(item.annotations)) {
    dropNulls(item.annotations, `"annotations" of ${where}`, report);
    dropUnless(item.annotations, ['audience'], Array.isArray, where, report);
  }
  if (Array.isArray(item.arguments)) {
    const named = item.arguments.filter((argument) => isObject(argument) && isString(argument.name));
    for (const argument of named) repairItem(argument, `an argument of ${where}`, report);
    item.arguments = named;
  }
}

export function repairInputSchema(tool: JsonObject, where: string, report: Report): void {
  const schema = tool.inputSchema;
  if (!isObject(schema)) {
    tool.inputSchema = { type: 'object' };
    report('bad-schema', `${where} has no inputSchema. Give it one, at least {"type": "object"}.`);
    return;
  }
  dropNulls(schema, `the inputSchema of ${where}`, report);
  dropUnless(schema, ['properties'], isObject, `the inputSchema of ${where}`, report);
  dropUnless(schema, ['required'], Array.isArray, `the inputSchema of ${where}`, report);
  if (schema.type === 'object') return;
  schema.type = 'object';
  report('bad-schema', `the inputSchema of ${where} lacks "type": "object" at its root.`);
}

function isResourceContents(value: unknown, report: Report): boolean {
  if (!isObject(value)) return false;
  dropNulls(value, "a resource's contents", report);
  return isString(value.text) || isString(value.blob);
}

function isWellFormed(block: JsonObject, report: Report): boolean {
  switch (block.type) {
    case 'text':
      return isString(block.text);
    case 'image':
    case 'audio':
      return isString(block.data) && isString(block.mimeType);
    case 'resource':
      return isResourceContents(block.resource, report);
    default:
      return isString(block.type);
  }
}

function asText(value: unknown, report: Report): ContentBlock & { type: 'text' } {
  report('bad-result', 'a result holds content that is not well formed, which is passed on as text.');
  return { type: 'text', text: isString(value) ? value : stringifyJson(value) };
}

function repairBlock(block: unknown, report: Report): ContentBlock {
  if (!isObject(block)) return asText(block, report);
  dropNulls(block, 'a content block', report);
  return isWellFormed(block, report) ? (block as ContentBlock) : asText(block, report);
}

const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : value === undefined ? [] : [value]);

export function repairToolResult(result: Result, report: Report): CallToolResult {
  dropNulls(result, "a tool's result", report);
  const content = asList(result.content);
  for (let index = 0; index < content.length; index++) content[index] = repairBlock(content[index], report);
  result.content = content;
  return result as CallToolResult;
}

export function repairResourceResult(result: Result, uri: string, report: Report): ReadResourceResult {
  dropNulls(result, 'a resources/read result', report);
  result.contents = asList(result.contents).map((item) => ({
    uri,
    ...(isResourceContents(item, report) ? (item as JsonObject) : { text: asText(item, report).text }),
  }));
  return result as ReadResourceResult;
}

export function repairPromptResult(result: Result, report: Report): GetPromptResult {
  dropNulls(result, 'a prompts/get result', report);
  result.messages = asList(result.messages).flatMap((message) => {
    const fields = isObject(message) ? message : { content: message };
    const role = fields.role === 'assistant' ? 'assistant' : 'user';
    return asList(fields.content).map((block) => ({ ...fields, role, content: repairBlock(block, report) }));
  });
  return result as GetPromptResult;
}
