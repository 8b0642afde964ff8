// Whatever enters a conversation is sent again with every later request, so nothing may enter that a provider refuses.
/// <reference lib="es2024.string" />
import type { AssistantMessage, Message, Part } from '../models/types.js';
import { UsageError } from '../platform/errors.js';
import { isObject } from '../platform/json.js';

export type Input = string | readonly Part[] | readonly Message[];

export const textPart = (text: string): Part => ({ type: 'text', text: text.toWellFormed() });
export const userMessage = (text: string): Message => ({ role: 'user', content: [textPart(text)] });

const isMessages = (input: readonly Part[] | readonly Message[]): input is readonly Message[] =>
  input.some((item) => 'role' in item);

const cleanParts = (parts: readonly Part[]): Part[] =>
  parts.flatMap((part) => (part.type !== 'text' ? part : part.text.trim() ? textPart(part.text) : []));

export const isEmpty = (message: Message): boolean =>
  message.role === 'assistant'
    ? message.toolCalls.length === 0 && message.text.trim() === ''
    : message.role === 'user' && message.content.length === 0;

/** The message with well-formed text, and calls whose ids are new and whose arguments are an object. */
export function storable(message: AssistantMessage, usedIds: ReadonlySet<string>): AssistantMessage {
  const ids = new Set<string>();
  const toolCalls = message.toolCalls.map((call) => {
    let { id } = call;
    for (let n = usedIds.size; !id || usedIds.has(id) || ids.has(id); n++) id = `call_${n}`;
    ids.add(id);
    if (isObject(call.arguments)) return { ...call, id };
    return {
      ...call,
      id,
      arguments: {},
      ...(call.arguments != null && { problem: 'The arguments must be a JSON object.' }),
    };
  });
  return { ...message, text: message.text.toWellFormed(), toolCalls };
}

/** The messages that start a turn. Providers want a user's message first, and none of the model's last. */
export function toMessages(input: Input, startsConversation: boolean): Message[] {
  const given = typeof input === 'string' ? [textPart(input)] : input;
  const messages = (isMessages(given) ? given : [{ role: 'user' as const, content: [...given] }])
    .map(
      (message): Message => (message.role === 'user' ? { ...message, content: cleanParts(message.content) } : message),
    )
    .filter((message) => !isEmpty(message));
  if (messages.length === 0) throw new UsageError('The question is empty.');
  if (startsConversation && messages[0]?.role === 'assistant') messages.unshift(userMessage('Begin.'));
  if (messages.at(-1)?.role === 'assistant') messages.push(userMessage('Go on.'));
  return messages;
}
