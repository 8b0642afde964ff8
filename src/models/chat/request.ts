// Writes Chat Completions requests. Each message and each list of tools is translated and encoded once.
import { type JsonObject, stringifyJson } from '../../platform/json.js';
import { type ImagePart, isImage, joinText, sendableJson, sendableParts, splitResult } from '../content.js';
import { portableCallId } from '../tools/aliases.js';
import type { FittedTools } from '../tools/fitted-tools.js';
import type { AssistantMessage, Message, ModelRequest, Part } from '../types.js';
import type { Endpoint, Extra } from '../wire.js';
import type { ChatReplay } from './assembler.js';

interface Encoded {
  /** JSON, after a comma. Empty if there is nothing to send. */
  bytes: Buffer;
  /** A tool result's images, which only a user message can carry. */
  images?: string;
}

const COMMA = 0x2c;
const NOTHING = Buffer.alloc(0);

const encode = (message: JsonObject): Buffer => Buffer.from(`,${sendableJson(stringifyJson(message))}`);

function wirePart(part: Part): JsonObject {
  if (part.type === 'text') return part;
  return { type: 'image_url', image_url: { url: `data:${part.mimeType};base64,${part.data}` } };
}

/** For one list of tools and one set of things to leave out. */
export class RequestWriter {
  readonly without: ReadonlySet<Extra>;
  readonly #endpoint: Endpoint;
  readonly #tools: FittedTools;
  readonly #encodedTools: Buffer;
  readonly #messages = new WeakMap<Message, Encoded>();
  /** Unusual call ids that this model made itself, and may need back as they are. */
  readonly #ownIds = new Set<string>();
  #system = { text: '', bytes: NOTHING as Buffer };

  constructor(endpoint: Endpoint, tools: FittedTools, without: ReadonlySet<Extra>) {
    this.#endpoint = endpoint;
    this.#tools = tools;
    this.without = without;
    const functions = tools.offered.map(({ alias, description, schema }) => ({
      type: 'function',
      function: { name: alias, description, parameters: schema },
    }));
    const parallel = endpoint.quirks.askForParallelCalls && !without.has('parallel_tool_calls');
    const fields = `"tools":${sendableJson(stringifyJson(functions))},${parallel ? '"parallel_tool_calls":true,' : ''}`;
    this.#encodedTools = Buffer.from(`,${functions.length > 0 ? fields : ''}"messages":[`);
  }

  write({ system = '', messages, temperature, maxTokens }: ModelRequest): Buffer {
    const settings = JSON.stringify({
      model: this.#endpoint.model,
      stream: true,
      stream_options: this.without.has('stream_options') ? undefined : { include_usage: true },
      temperature: this.without.has('temperature') ? undefined : temperature,
      [this.without.has('max_tokens') ? 'max_completion_tokens' : 'max_tokens']: maxTokens,
    });
    if (system !== this.#system.text) {
      this.#system = {
        text: system,
        bytes: system ? encode({ role: 'system', content: system }) : NOTHING,
      };
    }
    const head = Buffer.from(settings.slice(0, -1));
    const chunks = [head, this.#encodedTools, this.#system.bytes];
    let images = '';
    for (let at = 0; at < messages.length; at++) {
      const message = messages[at] as Message;
      const encoded = this.#messages.get(message) ?? this.#encode(message);
      chunks.push(encoded.bytes);
      if (encoded.images) images += encoded.images;
      // Nothing may come between the results of one round.
      if (!images || messages[at + 1]?.role === 'tool') continue;
      chunks.push(Buffer.from(`,{"role":"user","content":[${images.slice(1)}]}`));
      images = '';
    }
    chunks.push(Buffer.from(']}'));
    const body = Buffer.concat(chunks);
    const firstMessage = head.length + this.#encodedTools.length;
    if (body[firstMessage] === COMMA) body.write(' ', firstMessage);
    return body;
  }

  #encode(message: Message): Encoded {
    const withImages = !this.without.has('images');
    let encoded: Encoded;
    if (message.role === 'assistant') encoded = { bytes: this.#encodeAssistant(message) };
    else if (message.role === 'user') {
      const parts = sendableParts(message.content, withImages);
      encoded = {
        bytes: encode({ role: 'user', content: parts.some(isImage) ? parts.map(wirePart) : joinText(parts) }),
      };
    } else {
      const id = this.#wireId(message.callId);
      const { text, images } = splitResult(message, withImages);
      encoded = {
        bytes: encode({ role: 'tool', tool_call_id: id, content: text }),
        images: this.#encodeImages(id, images),
      };
    }
    this.#messages.set(message, encoded);
    return encoded;
  }

  #wireId(callId: string): string {
    return this.#ownIds.has(callId) ? callId : portableCallId(callId);
  }

  #encodeImages(callId: string, images: ImagePart[]): string | undefined {
    if (images.length === 0) return undefined;
    const parts: Part[] = [{ type: 'text', text: `From the result of tool call ${callId}:` }, ...images];
    return parts.map((part) => `,${JSON.stringify(wirePart(part))}`).join('');
  }

  #encodeAssistant({ text, reasoning, toolCalls, replay }: AssistantMessage): Buffer {
    if (!text.trim() && toolCalls.length === 0) return NOTHING;
    const { id: model, quirks } = this.#endpoint;
    const own = replay?.model === model ? (replay.data as ChatReplay) : undefined;
    const message: JsonObject = { role: 'assistant', content: text };
    if (quirks.alwaysReasoning?.test(this.#endpoint.model)) message.reasoning_content = '';
    if (own?.reasoningField && reasoning) message[own.reasoningField] = reasoning;
    if (toolCalls.length === 0) return encode(message);
    message.tool_calls = toolCalls.map((call, index) => {
      if (own && call.id !== portableCallId(call.id)) this.#ownIds.add(call.id);
      return {
        id: this.#wireId(call.id),
        type: 'function',
        function: {
          name: this.#tools.aliasOf(call.name),
          arguments: sendableJson(stringifyJson(this.#tools.shownArguments(call))),
        },
        extra_content: own?.extraContent?.[index] ?? undefined,
      };
    });
    return encode(message);
  }
}
