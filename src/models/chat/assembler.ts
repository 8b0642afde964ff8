import { isObject, type JsonObject, stringifyJson } from '../../platform/json.js';
import { portableCallId } from '../tools/aliases.js';
import type { Usage } from '../types.js';
import { BadReply, CUT_OFF, type Progress, Refusal, type Reply } from '../wire.js';
import { CallDeltas, textOf } from './call-deltas.js';

/** What is saved with a message for the model that wrote it. */
export interface ChatReplay {
  /** The field that the reasoning came in, and goes back in. */
  reasoningField?: 'reasoning_content' | 'reasoning';
  /** For each call. */
  extraContent?: unknown[];
}

const THINK = '<think>';
const END_THINK = '</think>';
const FAILED_ENDINGS = /^(insufficient_system_resource|error|network_error|abort)$|malformed/i;

function readUsage(usage: JsonObject): Usage {
  const details = isObject(usage.prompt_tokens_details) ? usage.prompt_tokens_details : {};
  const cached = usage.prompt_cache_hit_tokens ?? details.cached_tokens;
  return {
    inputTokens: Number(usage.prompt_tokens) || 0,
    outputTokens: Number(usage.completion_tokens) || 0,
    ...(typeof cached === 'number' && { cachedTokens: cached }),
  };
}

function contentText(content: unknown): string {
  return Array.isArray(content) ? content.map((part) => textOf(part?.text)).join('') : textOf(content);
}

/** Builds a reply from the chunks of a Chat Completions stream, or from one whole completion. */
export class Assembler {
  readonly #emit: (event: Progress) => void;
  readonly #deltas = new CallDeltas();
  readonly #written = { text: '', reasoning: '' };
  #reasoningField: ChatReplay['reasoningField'];
  #finishReason = '';
  #refused = false;
  #usage: Usage | undefined;
  /** Servers without a reasoning parser leave a leading `<think>` block in the content. */
  #place: 'start' | 'thinking' | 'after-thinking' | 'answer' = 'start';
  /** Content that may yet turn out to be part of a tag. */
  #held = '';

  constructor(emit: (event: Progress) => void) {
    this.#emit = emit;
  }

  get finished(): boolean {
    return this.#finishReason !== '';
  }

  add(chunk: unknown): void {
    if (!isObject(chunk)) return;
    const choice: unknown = Array.isArray(chunk.choices) ? chunk.choices[0] : undefined;
    const bareError = !chunk.choices && (chunk.object === 'error' || (chunk.code && (chunk.message || chunk.msg)));
    if (chunk.error || bareError) throw new Refusal(stringifyJson(chunk));
    if (isObject(chunk.usage)) this.#usage = readUsage(chunk.usage);
    if (!isObject(choice)) return;
    if (choice.error) throw new Refusal(stringifyJson(choice));
    this.#finishReason ||= textOf(choice.finish_reason);
    const delta = choice.delta ?? choice.message;
    if (!isObject(delta)) return;

    const field = delta.reasoning_content ? 'reasoning_content' : 'reasoning';
    if (this.#write('reasoning', textOf(delta[field]))) this.#reasoningField = field;
    this.#addContent(contentText(delta.content));
    if (this.#write('text', textOf(delta.refusal))) this.#refused = true;
    if (!Array.isArray(delta.tool_calls)) return;
    for (const [index, call] of delta.tool_calls.entries()) {
      if (isObject(call)) this.#deltas.add(choice.delta ? call : { ...call, index });
    }
  }

  #write(type: 'text' | 'reasoning', text: string): boolean {
    if (!text) return false;
    this.#written[type] += text;
    this.#emit({ type, text });
    return true;
  }

  #addContent(piece: string): void {
    let text = this.#held + piece;
    this.#held = '';
    if (this.#place === 'start') {
      const start = text.trimStart();
      if (start.startsWith(THINK)) [this.#place, text] = ['thinking', start.slice(THINK.length)];
      else if (THINK.startsWith(start) && text.length < 100) [this.#held, text] = [text, ''];
      else this.#place = 'answer';
    }
    if (this.#place === 'thinking') {
      const end = text.indexOf(END_THINK);
      const tag = end === -1 ? text.lastIndexOf('<') : end;
      const cut = end !== -1 || (tag !== -1 && END_THINK.startsWith(text.slice(tag))) ? tag : text.length;
      this.#write('reasoning', text.slice(0, cut));
      if (end === -1) [this.#held, text] = [text.slice(cut), ''];
      else [this.#place, text] = ['after-thinking', text.slice(end + END_THINK.length)];
    }
    if (this.#place === 'after-thinking') {
      text = text.trimStart();
      if (text) this.#place = 'answer';
    }
    this.#write('text', text);
  }

  /** `closed` says that the server marked the end itself, which some do without giving a reason. */
  end(closed: boolean): Reply {
    const { calls } = this.#deltas;
    const reason = this.#finishReason;
    if (!reason && (!closed || calls.some((call) => !call.arguments.trimEnd().endsWith('}')))) {
      throw new BadReply(CUT_OFF);
    }
    if (FAILED_ENDINGS.test(reason)) throw new BadReply(`could not finish its answer (${reason.slice(0, 80)}).`);
    this.#write(this.#place === 'thinking' ? 'reasoning' : 'text', this.#held);

    const replay: ChatReplay = {};
    if (this.#reasoningField) replay.reasoningField = this.#reasoningField;
    if (calls.some((call) => call.extraContent)) replay.extraContent = calls.map((call) => call.extraContent ?? null);
    const needed = Object.keys(replay).length > 0 || calls.some(({ id }) => id && id !== portableCallId(id));
    const refused = this.#refused || reason === 'content_filter' || reason === 'sensitive';
    return {
      ...this.#written,
      calls,
      ending: refused ? 'refusal' : reason === 'length' ? 'length' : 'stop',
      usage: this.#usage,
      replay: needed ? replay : undefined,
    };
  }
}
