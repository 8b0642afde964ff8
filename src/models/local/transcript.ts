// Writes a request as plain turns of text, with calls and results in the tags that small models have learnt.
import { randomUUID } from 'node:crypto';
import { type JsonObject, stringifyJson } from '../../platform/json.js';
import type { AssistantMessage, Message, Part, ToolCall } from '../types.js';
import type { Turn } from './engine.js';

export const CALL_OPEN = '<tool_call>';
export const CALL_CLOSE = '</tool_call>';

export interface WrittenCall {
  name: string;
  arguments: JsonObject;
}

/** JSON on one line with a space after each comma and colon, as models saw it in training. */
export function spacedJson(value: unknown): string {
  return stringifyJson(value, 1).replace(/(,?)\n */g, (_, comma) => (comma ? ', ' : ''));
}

export const writeCall = (call: WrittenCall): string => spacedJson({ name: call.name, arguments: call.arguments });

export const toToolCall = (call: WrittenCall): ToolCall => ({
  id: `call_${randomUUID().replaceAll('-', '')}`,
  ...call,
});

/** Where the messages that follow the user's latest begin. */
export const currentRoundsStart = (messages: readonly Message[]): number =>
  messages.findLastIndex((message) => message.role === 'user') + 1;

function textOf(parts: Part[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '[an image, which you cannot see]')).join('\n');
}

export function toTurns(
  system: string,
  messages: readonly Message[],
  writeAssistant: (message: AssistantMessage, index: number) => string,
): Turn[] {
  const turns: Turn[] = system ? [{ role: 'system', text: system }] : [];
  for (const [index, message] of messages.entries()) {
    if (message.role === 'assistant') {
      turns.push({ role: 'assistant', text: writeAssistant(message, index) });
      continue;
    }
    let text = textOf(message.content);
    if (message.role === 'tool') text = `<tool_response>\n${message.isError ? 'Error: ' : ''}${text}\n</tool_response>`;
    const last = turns.at(-1);
    if (last?.role === 'user') last.text += `\n${text}`;
    else turns.push({ role: 'user', text });
  }
  return turns;
}
