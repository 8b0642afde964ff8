// The part of node-llama-cpp that we use. It is no dependency, so its own types are not at hand.

export type HistoryItem = { type: 'system' | 'user'; text: string } | { type: 'model'; response: string[] };

export interface ChatWrapper {
  generateContextState(options: { chatHistory: HistoryItem[] }): {
    contextText: { tokenize(tokenizer: unknown): number[] };
  };
}

export interface Sequence {
  readonly contextSize: number;
  readonly nextTokenIndex: number;
  adaptStateToTokens(tokens: number[], allowShift: boolean): Promise<void>;
  evaluateWithoutGeneratingNewTokens(tokens: number[]): Promise<void>;
  evaluate(
    tokens: number[],
    options: { temperature: number; topK: number; topP: number; seed: number; grammarEvaluationState?: object },
  ): AsyncIterable<number>;
}

export interface LlamaModel {
  readonly tokenizer: unknown;
  readonly trainContextSize: number;
  readonly gpuLayers: number;
  readonly fileInfo: { metadata: { tokenizer?: { chat_template?: string } } };
  detokenize(tokens: number[], specialTokens: boolean, lastTokens: number[]): string;
  createContext(options: { contextSize: number | { max: number } }): Promise<{ getSequence(): Sequence }>;
}

export interface Llama {
  readonly cpuMathCores: number;
  maxThreads: number;
  loadModel(options: { modelPath: string; loadSignal?: AbortSignal | undefined }): Promise<LlamaModel>;
  createGrammar(options: { grammar: string }): Promise<object>;
  dispose(): Promise<void>;
}

export interface Runtime {
  getLlama(options: {
    gpu: { type: 'auto'; exclude: string[] };
    build: 'never';
    logLevel: 'disabled';
    progressLogs: false;
  }): Promise<Llama>;
  getLlamaGpuTypes(include: 'supported'): Promise<(string | false)[]>;
  resolveChatWrapper(model: LlamaModel): ChatWrapper;
  LlamaGrammarEvaluationState: new (options: { model: LlamaModel; grammar: object }) => object;
}
