// From what the model wrote to calls that are safe to run and to send back.
import { messageOf } from '../platform/errors.js';
import { isObject, type JsonObject, parseJson } from '../platform/json.js';
import type { FittedTools } from './tools/fitted-tools.js';
import type { Message, ToolCall } from './types.js';
import type { Reply, WrittenCall } from './wire.js';

const CODE = /```[\s\S]*?```|`[^`\n]*`/g;
const SPECIAL_TOKENS = /<[｜|]+\s?(DSML|tool[▁_]calls?[▁_])|\[TOOL_CALLS\]/;
const TAGGED_CALL = /<tool_call>[\s[]*\{\s*"name"\s*:\s*"([^"]+)"|<function=([^>\s]+)>|<invoke name="([^"]+)"/g;
const BARE_CALL = /^\s*(?:```\w*\s*)?\[?\s*\{\s*"name"\s*:\s*"([^"]+)"\s*,\s*"(?:arguments|parameters)"\s*:/;

/** Whether the model tried to call a tool by writing the call into its answer. Quoting one as code does not count. */
export function hasCallAsText(text: string, tools: FittedTools): boolean {
  if (tools.offered.length === 0) return false;
  if (tools.has(BARE_CALL.exec(text)?.[1] ?? '')) return true;
  const prose = text.replace(CODE, '');
  return (
    SPECIAL_TOKENS.test(prose) ||
    [...prose.matchAll(TAGGED_CALL)].some((match) => tools.has(match[1] ?? match[2] ?? match[3] ?? ''))
  );
}

function hasLargeNumber(value: unknown): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).some(hasLargeNumber);
  return typeof value === 'bigint' || (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER);
}

/** The arguments, or why they cannot be used. */
function readArguments(call: WrittenCall, mayBeCut: boolean): JsonObject | string {
  let value: unknown;
  try {
    value = parseJson(call.arguments.trim() || (mayBeCut ? '' : '{}')) ?? {};
    // Some models encode the object twice.
    if (typeof value === 'string' && value.startsWith('{')) value = parseJson(value);
  } catch (error) {
    if (mayBeCut) return 'The arguments were cut off by the limit on output. Call again with shorter arguments.';
    return `The arguments are not valid JSON (${messageOf(error)}). Call again with a JSON object.`;
  }
  if (!isObject(value)) return 'The arguments are not a JSON object. Call again with an object.';
  if (call.rounded && hasLargeNumber(value)) {
    return 'A number past 2^53 may have been rounded on its way here. Call again with its digits in a string.';
  }
  return value;
}

export function readCalls({ calls, ending }: Reply, tools: FittedTools, history: readonly Message[]): ToolCall[] {
  if (calls.length === 0 || ending === 'refusal') return [];
  // Some servers send no ids, and some count from zero in every answer.
  const free = new Set(calls.map((call) => call.id));
  for (const message of history) if (message.role === 'tool') free.delete(message.callId);
  return calls.map((call, index) => {
    const id = call.id && free.delete(call.id) ? call.id : `call_${crypto.randomUUID().replaceAll('-', '')}`;
    const read = readArguments(call, ending === 'length' && index === calls.length - 1);
    if (typeof read === 'string') return { id, ...tools.restore(call.name, {}), problem: read };
    return { id, ...tools.restore(call.name, read) };
  });
}
