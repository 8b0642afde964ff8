// Answers a server's sampling request with a model.
import type { Message, Model, ToolCall } from '../models/types.js';
import { contentText } from '../protocol/content.js';
import type { ContentBlock, CreateMessageRequestParams, CreateMessageResult } from '../protocol/types.js';
import { toPart } from './messages.js';
import { wholeReply } from './model-request.js';

const STOP_REASONS = { stop: 'endTurn', 'tool-calls': 'endTurn', length: 'maxTokens', refusal: 'refusal' };

function samplingMessages({ messages: given }: CreateMessageRequestParams): Message[] {
  const messages: Message[] = [];
  const names = new Map<string, string>();
  for (const { role, content } of given) {
    const blocks: ContentBlock[] = [];
    const toolCalls: ToolCall[] = [];
    for (const block of [content].flat()) {
      if (block.type === 'tool_use') {
        names.set(block.id, block.name);
        toolCalls.push({ id: block.id, name: block.name, arguments: block.input });
      } else if (block.type === 'tool_result') {
        const { toolUseId: callId, isError = false } = block;
        messages.push({
          role: 'tool',
          callId,
          name: names.get(callId) ?? '',
          content: block.content.map(toPart),
          isError,
        });
      } else blocks.push(block);
    }
    if (role === 'assistant') messages.push({ role, text: blocks.map(contentText).join('\n'), toolCalls });
    else if (blocks.length > 0) messages.push({ role, content: blocks.map(toPart) });
  }
  return messages;
}

/** The model sees only what the request holds, never the user's conversation. */
export async function sampleWith(
  model: Model,
  request: CreateMessageRequestParams,
  signal?: AbortSignal,
): Promise<CreateMessageResult> {
  const { systemPrompt: system, temperature, maxTokens, stopSequences = [] } = request;
  const tools = request.toolChoice?.mode === 'none' ? [] : (request.tools ?? []);
  const messages = samplingMessages(request);
  const { message, reason } = await wholeReply(model, { system, messages, tools, temperature, maxTokens, signal });

  const stop = Math.min(
    ...stopSequences.map((sequence) => (sequence ? message.text.indexOf(sequence) : -1)).filter((at) => at >= 0),
  );
  const text = { type: 'text' as const, text: message.text.slice(0, stop) };
  const answer = { role: 'assistant' as const, model: model.id };
  if (Number.isFinite(stop)) return { ...answer, content: text, stopReason: 'stopSequence' };
  const uses = message.toolCalls
    .filter(({ problem }) => !problem && tools.length > 0)
    .map(({ id, name, arguments: input }) => ({ type: 'tool_use' as const, id, name, input }));
  if (uses.length > 0) return { ...answer, content: text.text ? [text, ...uses] : uses, stopReason: 'toolUse' };
  return { ...answer, content: text, stopReason: STOP_REASONS[reason] };
}
