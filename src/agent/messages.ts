// Whatever enters a conversation is sent again with every later request, so nothing may enter that a provider refuses.
/// <reference lib="es2024.string" />
import type { AssistantMessage, Message, Part } from '../models/types.js';
import { UsageError } from '../platform/errors.js';
import { isObject } from '../platform/json.js';
import { contentText } from '../protocol/content.js';
import type { ContentBlock } from '../protocol/types.js';
import { imageOf } from './results.js';

/** A message whose content is plain text. */
type TextMessage = { role: 'user' | 'assistant'; content: string };

export type Input = string | readonly Part[] | readonly (Message | TextMessage)[];

const NOT_A_QUESTION = 'A question is text, a list of parts, or a list of messages with a "role" and "content".';

const isPart = (part: unknown): boolean =>
  isObject(part) && typeof (part.type === 'text' ? part.text : part.type === 'image' && part.data) === 'string';

const isCall = (call: unknown): boolean =>
  isObject(call) && typeof call.id === 'string' && typeof call.name === 'string' && isObject(call.arguments);

const isListOf = (list: unknown, isItem: (item: unknown) => boolean): boolean =>
  Array.isArray(list) && list.every(isItem);

export function isMessage(message: unknown): message is Message {
  if (!isObject(message)) return false;
  if (message.role === 'assistant') return typeof message.text === 'string' && isListOf(message.toolCalls, isCall);
  return (message.role === 'user' || message.role === 'tool') && isListOf(message.content, isPart);
}

export const textPart = (text: string): Part => ({ type: 'text', text: text.toWellFormed() });
export const userMessage = (text: string): Message => ({ role: 'user', content: [textPart(text)] });

/** An image goes as one only if its bytes say so, whatever its label. */
export const toPart = (block: ContentBlock): Part => imageOf(block) ?? textPart(contentText(block));

/** Without this, a model takes a request that the user stopped for part of the next, and carries it out. */
export const UNANSWERED = userMessage('[The request above ended without an answer. Go on with it only if asked to.]');

/** `answerName` is the tool through which a typed answer comes. */
export function endsUnanswered(messages: readonly Message[], answerName: string): boolean {
  const last = messages.at(-1);
  return last?.role === 'tool' ? last.isError || last.name !== answerName : last?.role === 'user';
}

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

function toMessage(given: Message | TextMessage): Message {
  if (isMessage(given)) return given.role === 'user' ? { ...given, content: cleanParts(given.content) } : given;
  if (typeof given?.content === 'string') {
    if (given.role === 'user') return { role: 'user', content: cleanParts([textPart(given.content)]) };
    if (given.role === 'assistant') return { role: 'assistant', text: given.content, toolCalls: [] };
  }
  throw new UsageError(`${NOT_A_QUESTION} A system prompt goes in the "system" option.`);
}

/** The messages that start a turn. Providers want a user's message first, and none of the model's last. */
export function toMessages(input: Input, startsConversation: boolean): Message[] {
  const given = typeof input === 'string' ? [textPart(input)] : input;
  if (!Array.isArray(given)) throw new UsageError(NOT_A_QUESTION);
  const listed = given.every(isPart) ? [{ role: 'user', content: given }] : given;
  const messages = listed.map(toMessage).filter((message) => !isEmpty(message));
  if (messages.length === 0) throw new UsageError('The question is empty.');
  if (startsConversation && messages[0]?.role === 'assistant') messages.unshift(userMessage('Begin.'));
  if (messages.at(-1)?.role === 'assistant') messages.push(userMessage('Go on.'));
  return messages;
}
