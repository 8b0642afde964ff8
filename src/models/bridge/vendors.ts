// What differs between the AI SDK's provider packages. Their types stay inside this folder.
import type { OpenAIProvider } from '@ai-sdk/openai';
import type { BridgedApi } from '../providers.js';

export type SdkModel = ReturnType<OpenAIProvider['responses']>;
export type SdkRequest = Parameters<SdkModel['doStream']>[0];
export type SdkMessage = SdkRequest['prompt'][number];
export type SdkOptions = NonNullable<SdkRequest['providerOptions']>;
export type SdkPart =
  Awaited<ReturnType<SdkModel['doStream']>>['stream'] extends ReadableStream<infer Part> ? Part : never;

export type CreateModel = (settings: { apiKey?: string; baseURL: string; fetch: typeof fetch }, id: string) => SdkModel;

/** What a provider attaches to a piece of its answer, and wants back with it. */
export type Mark = 'signature' | 'redacted' | 'item' | 'phase';

export interface Vendor {
  load(): Promise<CreateModel>;
  /** The package's key in options and metadata. */
  namespace: string;
  /** The package's name for each mark. Saved messages use ours, so that the package can be replaced. */
  marks: Partial<Record<Mark, string>>;
  /** `thinking` asks for readable reasoning. */
  options(model: string, thinking: boolean): SdkOptions[string];
  systemOptions?: SdkOptions;
}

const CACHE = { cacheControl: { type: 'ephemeral' } };

export const vendors: Record<BridgedApi, Vendor> = {
  responses: {
    async load() {
      const { createOpenAI } = await import('@ai-sdk/openai');
      return (settings, id) => createOpenAI(settings).responses(id);
    },
    namespace: 'openai',
    marks: { signature: 'reasoningEncryptedContent', item: 'itemId', phase: 'phase' },
    // With nothing stored at OpenAI, the package asks for encrypted reasoning to send back.
    options: (_model, thinking) => ({ store: false, reasoningSummary: thinking ? 'auto' : undefined }),
  },
  anthropic: {
    async load() {
      const { createAnthropic } = await import('@ai-sdk/anthropic');
      return (settings, id) => createAnthropic(settings).messages(id);
    },
    namespace: 'anthropic',
    marks: { signature: 'signature', redacted: 'redactedData' },
    options(model, thinking) {
      if (!thinking || !/claude-[a-z]+-[5-9]/.test(model)) return CACHE;
      // A thinking block is tied to all that came before it, which changes with the tools and with a summary.
      const blockBinding = { prefixMismatchBehavior: 'drop_block' };
      return { ...CACHE, thinking: { type: 'adaptive', display: 'summarized', blockBinding } };
    },
    // A mark of its own, so that the tools and the system prompt stay cached from one conversation to the next.
    systemOptions: { anthropic: CACHE },
  },
  gemini: {
    async load() {
      const { createGoogleGenerativeAI } = await import('@ai-sdk/google');
      return (settings, id) => createGoogleGenerativeAI(settings).languageModel(id);
    },
    namespace: 'google',
    marks: { signature: 'thoughtSignature' },
    options: (_model, thinking) => (thinking ? { thinkingConfig: { includeThoughts: true } } : {}),
  },
};
