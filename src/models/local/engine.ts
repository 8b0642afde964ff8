// One loaded model, and the one thing it does: continue the assistant's turn.
import { randomInt } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { messageOf, UsageError } from '../../platform/errors.js';
import { ModelError } from '../errors.js';
import type { ChatWrapper, HistoryItem, Llama, LlamaModel, Runtime, Sequence } from './llama-types.js';
import { loadRuntime } from './runtime.js';
import type { SetupOptions } from './setup.js';
import { ThreadPacer } from './threads.js';

const DEFAULT_CONTEXT = 8192;
/** A prompt must leave at least this much of the context for the reply. */
const REPLY_ROOM = 64;
/** Prompt tokens read between looks at the signal. A CPU needs a few seconds for these. */
const BATCH = { cpu: 64, gpu: 512 };
/** A character takes at most four bytes, and so four tokens. */
const MAX_TOKENS_A_CHARACTER = 4;

export interface Turn {
  role: 'system' | 'user' | 'assistant';
  text: string;
}

/** Kept over the completions that make up one reply. */
export interface Tally {
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  /** The reply reached `maxTokens` or the end of the context. */
  cutOff: boolean;
}

export interface Completion {
  turns: Turn[];
  /** What the assistant has said so far. */
  opening: string;
  /** GBNF that the new text must match. */
  grammar?: string | undefined;
  temperature: number;
  maxTokens?: number | undefined;
  signal?: AbortSignal | undefined;
  tally: Tally;
}

export interface Engine {
  readonly contextSize: number;
  /** Its chat template has `<tool_call>` blocks, so it has learnt when to write one. */
  readonly knowsToolCalls: boolean;
  /** One at a time. */
  complete(completion: Completion): AsyncIterable<string>;
  close(): Promise<void>;
}

const toHistoryItem = ({ role, text }: Turn): HistoryItem =>
  role === 'assistant' ? { type: 'model', response: [text] } : { type: role, text };

class LlamaEngine implements Engine {
  readonly contextSize: number;
  readonly knowsToolCalls: boolean;
  readonly #runtime: Runtime;
  readonly #llama: Llama;
  readonly #model: LlamaModel;
  readonly #sequence: Sequence;
  readonly #template: ChatWrapper;
  readonly #pacer: ThreadPacer | undefined;

  constructor(runtime: Runtime, llama: Llama, model: LlamaModel, sequence: Sequence) {
    this.#runtime = runtime;
    this.#llama = llama;
    this.#model = model;
    this.#sequence = sequence;
    this.#template = runtime.resolveChatWrapper(model);
    this.#pacer = model.gpuLayers > 0 ? undefined : new ThreadPacer(llama);
    this.contextSize = sequence.contextSize;
    this.knowsToolCalls = model.fileInfo.metadata.tokenizer?.chat_template?.includes('<tool_call>') ?? false;
  }

  /** Only the template's own marks become control tokens, so no message can pose as another turn. */
  #tokenize({ turns, opening }: Completion): number[] {
    const chatHistory = [...turns, { role: 'assistant', text: opening } as const].map(toHistoryItem);
    return this.#template.generateContextState({ chatHistory }).contextText.tokenize(this.#model.tokenizer);
  }

  /** Reads all but the last token, keeping what the previous prompt shares with this one. */
  async #readPrompt(prompt: number[], { tally, signal }: Completion): Promise<void> {
    const known = prompt.slice(0, -1);
    await this.#sequence.adaptStateToTokens(known, false);
    if (tally.inputTokens === 0) {
      tally.inputTokens = prompt.length;
      tally.cachedTokens = this.#sequence.nextTokenIndex;
    }
    const batch = this.#model.gpuLayers > 0 ? BATCH.gpu : BATCH.cpu;
    for (let at = this.#sequence.nextTokenIndex; at < known.length; at += batch) {
      signal?.throwIfAborted();
      await this.#sequence.evaluateWithoutGeneratingNewTokens(known.slice(at, at + batch));
      this.#pacer?.adjust();
    }
  }

  async #constraint(source: string | undefined): Promise<object | undefined> {
    if (source === undefined) return undefined;
    const grammar = await this.#llama.createGrammar({ grammar: source });
    return new this.#runtime.LlamaGrammarEvaluationState({ model: this.#model, grammar });
  }

  async *complete(completion: Completion): AsyncGenerator<string> {
    const { tally, signal, temperature, maxTokens = Infinity } = completion;
    const tokens = this.#tokenize(completion);
    if (tally.inputTokens === 0 && tokens.length + REPLY_ROOM > this.contextSize) {
      throw new ModelError(
        'overflow',
        `The conversation and tools take ${tokens.length} tokens, too many for the local model's context of ${this.contextSize} (setting: TOOLDOCK_LOCAL_CONTEXT).`,
      );
    }
    const isFull = (): boolean => {
      tally.cutOff = tally.outputTokens >= maxTokens || tokens.length >= this.contextSize - 1;
      return tally.cutOff;
    };
    if (isFull()) return;
    this.#pacer?.start();
    await this.#readPrompt(tokens, completion);
    const grammarEvaluationState = await this.#constraint(completion.grammar);
    const sampling = { temperature, topK: 20, topP: 0.95, seed: randomInt(2 ** 31), grammarEvaluationState };
    let shown = tokens.length;
    for await (const token of this.#sequence.evaluate(tokens.slice(-1), sampling)) {
      signal?.throwIfAborted();
      this.#pacer?.adjust();
      tokens.push(token);
      tally.outputTokens++;
      const text = this.#model.detokenize(tokens.slice(shown), false, tokens.slice(Math.max(0, shown - 3), shown));
      if (!text.endsWith('\uFFFD') || tokens.length - shown >= 2 * MAX_TOKENS_A_CHARACTER) {
        shown = tokens.length;
        yield text;
      }
      if (isFull()) return;
    }
  }

  close(): Promise<void> {
    return this.#llama.dispose();
  }
}

function countFrom({ env = process.env }: SetupOptions, name: string): number | undefined {
  const value = env[name]?.trim();
  if (!value) return undefined;
  if (!/^[1-9]\d{0,6}$/.test(value)) throw new UsageError(`${name} must be a positive whole number, not "${value}".`);
  return Number(value);
}

/** Checks the settings and the runtime first, so that no weights are fetched in vain. Then loads a file. */
export async function prepareEngine(options: SetupOptions): Promise<(modelPath: string) => Promise<Engine>> {
  const contextSize = countFrom(options, 'TOOLDOCK_LOCAL_CONTEXT');
  const maxThreads = countFrom(options, 'TOOLDOCK_LOCAL_THREADS');
  const runtime = await loadRuntime(options);
  return async (modelPath) => {
    let llama: Llama | undefined;
    try {
      const gpu = { type: 'auto' as const, exclude: ['cuda'] };
      llama = await runtime.getLlama({ gpu, build: 'never', logLevel: 'disabled', progressLogs: false });
      // The library's default is at least four threads, which spin waiting for each other on fewer cores.
      llama.maxThreads = maxThreads ?? Math.max(1, Math.min(llama.cpuMathCores, availableParallelism()));
      const model = await llama.loadModel({ modelPath, loadSignal: options.signal });
      const context = await model.createContext({
        contextSize: contextSize ?? { max: Math.min(DEFAULT_CONTEXT, model.trainContextSize) },
      });
      return new LlamaEngine(runtime, llama, model, context.getSequence());
    } catch (cause) {
      await llama?.dispose();
      options.signal?.throwIfAborted();
      throw new ModelError('unavailable', `Could not load the model ${modelPath}: ${messageOf(cause)}`, { cause });
    }
  };
}
