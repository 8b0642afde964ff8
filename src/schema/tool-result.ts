import { isObject, type JsonObject } from '../platform/json.js';
import type { CallToolResult } from '../protocol/types.js';
import { toJson } from './returned.js';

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

const textBlocks = (text: string): CallToolResult['content'] => [{ type: 'text', text }];

/** A string or number becomes text; an object becomes structured content and its JSON; a full result is kept. */
export function toToolResult(value: unknown): CallToolResult {
  if (value === undefined) return { content: [] };
  if (typeof value === 'function') throw new TypeError('The handler returned a function; call it first.');
  if (typeof value !== 'object' || value === null) return { content: textBlocks(String(value)) };
  if (isToolResult(value)) {
    if (value.content?.length || value.structuredContent === undefined) {
      return (value.content ? value : { ...value, content: [] }) as CallToolResult;
    }
    const { text, data } = toJson(value.structuredContent);
    return { ...value, content: textBlocks(text), structuredContent: data };
  }
  if (value instanceof Error) return { content: textBlocks(value.message || value.name), isError: true };
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) {
    throw new TypeError('The handler returned bytes. Return text, or { content } with base64 data and a mimeType.');
  }
  const { text, data } = toJson(value);
  // A date or a URL is a string in JSON.
  if (!text.startsWith('{')) return { content: textBlocks(text.startsWith('"') ? JSON.parse(text) : text) };
  const content = textBlocks(text);
  return (value as JsonObject).isError === true ? { content, isError: true } : { content, structuredContent: data };
}
