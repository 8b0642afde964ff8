import { sendableParts, splitResult } from '../content.js';
import { portableCallId } from '../tools/aliases.js';
import type { AssistantMessage, ToolMessage } from '../types.js';
import type { Attempt, Endpoint } from '../wire.js';
import { hideIntegers } from './big-integers.js';
import type { Block, BridgeReplay } from './reader.js';
import type { Mark, SdkMessage, SdkOptions, Vendor } from './vendors.js';

type Content<Role> = Extract<SdkMessage, { role: Role }>['content'];

/** The pieces of an answer in their order. Another model's answer has no reasoning and no marks. */
function blocksOf({ text, toolCalls, replay }: AssistantMessage, model: string): Block[] {
  const own = replay?.model === model ? (replay.data as Partial<BridgeReplay>).blocks : undefined;
  if (own?.filter((block) => block.kind === 'call').length !== toolCalls.length) {
    return [{ kind: 'text', text }, ...toolCalls.map((): Block => ({ kind: 'call', text: '' }))];
  }
  return own;
}

function optionsOf({ marks }: Block, vendor: Vendor): SdkOptions | undefined {
  const entries = Object.entries(marks ?? {}).map(([mark, value]) => [vendor.marks[mark as Mark], value]);
  return marks && { [vendor.namespace]: Object.fromEntries(entries) };
}

function assistantContent(
  message: AssistantMessage,
  { tools }: Attempt,
  endpoint: Endpoint,
  vendor: Vendor,
): Content<'assistant'> {
  const content: Content<'assistant'> = [];
  const calls = message.toolCalls.values();
  for (const block of blocksOf(message, endpoint.id)) {
    const providerOptions = optionsOf(block, vendor);
    const call = block.kind === 'call' ? calls.next().value : undefined;
    if (call) {
      // Gemini keeps numbers as floating point, so only a string stays exact there.
      const input = hideIntegers(tools.shownArguments(call), endpoint.quirks.api !== 'gemini');
      const toolName = tools.aliasOf(call.name);
      content.push({ type: 'tool-call', toolCallId: portableCallId(call.id), toolName, input, providerOptions });
    } else if (block.kind === 'text' && block.text.trim()) {
      content.push({ type: 'text', text: block.text, providerOptions });
    } else if (block.kind === 'reasoning' && providerOptions) {
      content.push({ type: 'reasoning', text: block.text, providerOptions });
    }
  }
  // Reasoning that led to nothing is refused.
  while (content.at(-1)?.type === 'reasoning') content.pop();
  return content;
}

function resultPart(message: ToolMessage, { tools, without }: Attempt): Content<'tool'>[number] {
  const { text, images } = splitResult(message, !without.has('images'));
  const result = {
    type: 'tool-result',
    toolCallId: portableCallId(message.callId),
    toolName: tools.aliasOf(message.name),
  } as const;
  if (images.length === 0) return { ...result, output: { type: message.isError ? 'error-text' : 'text', value: text } };
  const shown = images.map(({ data, mimeType }) => ({ type: 'image-data', data, mediaType: mimeType }) as const);
  return { ...result, output: { type: 'content', value: [{ type: 'text', text }, ...shown] } };
}

export function toPrompt(attempt: Attempt, endpoint: Endpoint, vendor: Vendor): SdkMessage[] {
  const { system, messages } = attempt.request;
  const prompt: SdkMessage[] = [];
  if (system?.trim()) prompt.push({ role: 'system', content: system, providerOptions: vendor.systemOptions });
  // A server's prompt may open with the assistant, which Gemini and Anthropic refuse.
  if (messages[0]?.role === 'assistant') prompt.push({ role: 'user', content: [{ type: 'text', text: '(start)' }] });
  for (const message of messages) {
    const last = prompt.at(-1);
    if (message.role === 'user') {
      const content = sendableParts(message.content, !attempt.without.has('images')).map((part) =>
        part.type === 'text' ? part : ({ type: 'file', data: part.data, mediaType: part.mimeType } as const),
      );
      prompt.push({ role: 'user', content });
    } else if (message.role === 'assistant') {
      const content = assistantContent(message, attempt, endpoint, vendor);
      if (last?.role === 'assistant') last.content.push(...content);
      else if (content.length > 0) prompt.push({ role: 'assistant', content });
    } else if (last?.role === 'tool') last.content.push(resultPart(message, attempt));
    else prompt.push({ role: 'tool', content: [resultPart(message, attempt)] });
  }
  return prompt;
}
