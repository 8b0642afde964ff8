import type { BridgedApi } from '../providers.js';
import { BadReply, CUT_OFF, type Progress, Refusal, type Reply, type WrittenCall } from '../wire.js';
import { type Mark, type SdkOptions, type SdkPart, vendors } from './vendors.js';

/** One piece of an answer. A call's name and arguments are in the message itself. */
export interface Block {
  kind: 'text' | 'reasoning' | 'call';
  text: string;
  marks?: Partial<Record<Mark, string>>;
}

export interface BridgeReplay {
  blocks: Block[];
}

type Finish = Extract<SdkPart, { type: 'finish' }>;

/** Builds a reply from the parts of an SDK stream. */
export class PartReader {
  readonly #api: BridgedApi;
  readonly #emit: (event: Progress) => void;
  readonly #blocks = new Map<string, Block>();
  readonly #written = { text: '', reasoning: '' };
  /** The arguments so far of each call that has begun. */
  readonly #begun = new Map<string, WrittenCall>();
  readonly #calls: WrittenCall[] = [];
  #lastStreamed = '';
  #finish: Finish | undefined;

  constructor(api: BridgedApi, emit: (event: Progress) => void) {
    this.#api = api;
    this.#emit = emit;
  }

  #block(kind: Block['kind'], id: string, metadata: SdkOptions | undefined): Block {
    const block = this.#blocks.get(`${kind} ${id}`) ?? { kind, text: '' };
    this.#blocks.set(`${kind} ${id}`, block);
    const { marks, namespace } = vendors[this.#api];
    for (const [mark, name] of Object.entries(marks)) {
      const value = metadata?.[namespace]?.[name];
      if (typeof value === 'string') block.marks = { ...block.marks, [mark]: value };
    }
    return block;
  }

  add(part: SdkPart): void {
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = part.type.startsWith('text') ? 'text' : 'reasoning';
        const block = this.#block(type, part.id, part.providerMetadata);
        if (!('delta' in part && part.delta)) break;
        const text = type === 'reasoning' && !block.text && this.#written.reasoning ? `\n\n${part.delta}` : part.delta;
        block.text += part.delta;
        this.#written[type] += text;
        this.#emit({ type, text });
        break;
      }
      case 'tool-input-start':
        this.#begun.set(part.id, { id: part.id, name: part.toolName, arguments: '' });
        break;
      case 'tool-input-delta': {
        const call = this.#begun.get(part.id);
        if (call) call.arguments += part.delta;
        break;
      }
      case 'tool-call': {
        this.#lastStreamed = this.#begun.get(part.toolCallId)?.arguments ?? '';
        this.#begun.delete(part.toolCallId);
        // Arguments that came as an object, not as text, have been through the SDK's JSON.parse.
        const rounded = this.#api === 'gemini' || (this.#api === 'anthropic' && !this.#lastStreamed);
        this.#addCall(
          { id: part.toolCallId, name: part.toolName, arguments: part.input, rounded },
          part.providerMetadata,
        );
        break;
      }
      case 'stream-start':
        if (part.warnings.some((warning) => warning.type === 'unsupported' && warning.feature === 'temperature')) {
          this.#emit({ type: 'warning', message: 'This model does not take that temperature, so it uses its own.' });
        }
        break;
      case 'finish':
        this.#finish = part;
        break;
      case 'error':
        throw part.error;
    }
  }

  #addCall(call: WrittenCall, metadata?: SdkOptions): void {
    this.#block('call', String(this.#calls.push(call)), metadata);
  }

  #ending({ unified, raw }: Finish['finishReason']): Reply['ending'] {
    if (raw === 'model_context_window_exceeded') throw new Refusal(raw);
    if (unified === 'content-filter') return 'refusal';
    if (unified === 'length') {
      // The SDK closes a call that was cut off before its arguments with `{}`.
      const last = this.#calls.at(-1);
      if (last?.arguments === '{}' && this.#begun.size === 0) last.arguments = this.#lastStreamed;
      for (const call of this.#begun.values()) this.#addCall(call);
      return 'length';
    }
    // Some stand-ins for Gemini end an answer that has calls with FUNCTION_CALL.
    if (unified === 'error' || (unified === 'other' && raw !== 'FUNCTION_CALL')) {
      throw new BadReply(raw ? `could not finish its answer (${raw.slice(0, 80)}).` : CUT_OFF);
    }
    if (this.#begun.size > 0) throw new BadReply(CUT_OFF);
    return 'stop';
  }

  end(): Reply {
    if (!this.#finish) throw new BadReply(CUT_OFF);
    const ending = this.#ending(this.#finish.finishReason);
    const { inputTokens, outputTokens } = this.#finish.usage;
    const blocks = [...this.#blocks.values()];
    return {
      ...this.#written,
      calls: this.#calls,
      ending,
      usage: {
        inputTokens: inputTokens.total ?? 0,
        outputTokens: outputTokens.total ?? 0,
        cachedTokens: inputTokens.cacheRead,
      },
      replay: blocks.some((block) => block.marks) ? ({ blocks } satisfies BridgeReplay) : undefined,
    };
  }
}
