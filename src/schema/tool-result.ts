import { isObject, type JsonObject, stringifyJson } from '../platform/json.js';
import type { CallToolResult } from '../protocol/types.js';

const BLOCK_TYPES = new Set<unknown>(['text', 'image', 'audio', 'resource', 'resource_link']);
const RESULT_KEYS = new Set(['content', 'structuredContent', 'isError', '_meta', 'resultType']);

const isBlock = (block: unknown): boolean => isObject(block) && BLOCK_TYPES.has(block.type);

/** Tells a full result from data that merely has a field called `content`. */
export function isToolResult(value: unknown): value is JsonObject & Partial<CallToolResult> {
  if (!isObject(value)) return false;
  const { content } = value;
  if (Array.isArray(content) && content.length > 0) return content.every(isBlock);
  const marked = Array.isArray(content) || (content === undefined && 'structuredContent' in value);
  return marked && Object.keys(value).every((key) => RESULT_KEYS.has(key));
}

/** A string or number becomes text; an object becomes structured content and its JSON; a full result is kept. */
export function toToolResult(value: unknown): CallToolResult {
  if (value === undefined) return { content: [] };
  if (typeof value !== 'object' || value === null) return { content: [{ type: 'text', text: String(value) }] };
  if (isToolResult(value)) {
    if (value.content?.length || value.structuredContent === undefined) {
      return (value.content ? value : { ...value, content: [] }) as CallToolResult;
    }
    return { ...value, content: [{ type: 'text', text: stringifyJson(value.structuredContent) }] };
  }
  const text = stringifyJson(value);
  const content: CallToolResult['content'] = [{ type: 'text', text }];
  return text.startsWith('{') ? { content, structuredContent: value } : { content };
}
