// Everything that differs between providers, as data.
import type { ToolRules } from './tools/rules.js';

export type ProviderName = 'deepseek' | 'qwen' | 'openai' | 'anthropic' | 'gemini' | 'ollama';

/** What a person needs to know to set a provider up. Of several variables, the first that is set counts. */
export interface Provider {
  name: ProviderName;
  label: string;
  /** The usual one of `keyVariables`. Ollama needs no key. */
  keyVariable?: string;
  keyVariables: readonly string[];
  modelVariables: readonly string[];
  baseUrlVariables: readonly string[];
  /** Ollama has none: it uses a model that is installed. */
  defaultModel?: string;
  defaultBaseUrl: string;
  /** Where to get a key. */
  keyPage?: string;
}

export type BridgedApi = 'responses' | 'anthropic' | 'gemini';

export interface Quirks {
  api: 'chat' | BridgedApi;
  tools: ToolRules;
  /** In tokens. The first pattern that matches the model's id counts. */
  contextWindows?: [RegExp, number][];
  /** Models known to refuse images. Others are tried. */
  textOnlyModels?: RegExp;
  /** Models that want `reasoning_content` on every assistant message, even if it is empty. */
  alwaysReasoning?: RegExp;
  /** Parallel calls are off unless the request asks for them. */
  askForParallelCalls?: boolean;
  /** An error that waiting does not cure, although its status may be 429. */
  finalQuota: RegExp;
  /** What to use in place of each retired model. */
  retired?: Map<string, string>;
  authHint?: string;
}

function variables(...prefixes: string[]): Pick<Provider, 'keyVariable' | `${'key' | 'model' | 'baseUrl'}Variables`> {
  return {
    keyVariable: `${prefixes[0]}_API_KEY`,
    keyVariables: prefixes.map((prefix) => `${prefix}_API_KEY`),
    modelVariables: prefixes.flatMap((prefix) => [`${prefix}_API_MODEL`, `${prefix}_MODEL`]),
    baseUrlVariables: prefixes.flatMap((prefix) => [`${prefix}_API_BASE_URL`, `${prefix}_BASE_URL`]),
  };
}

export const ollama: Provider = {
  name: 'ollama',
  label: 'Ollama',
  keyVariables: [],
  modelVariables: ['OLLAMA_API_MODEL', 'OLLAMA_MODEL'],
  baseUrlVariables: ['OLLAMA_API_BASE_URL', 'OLLAMA_BASE_URL', 'OLLAMA_HOST'],
  defaultBaseUrl: 'http://127.0.0.1:11434',
};

/** In the order in which they are tried when no model is named. */
export const providers: readonly Provider[] = [
  {
    name: 'deepseek',
    label: 'DeepSeek',
    ...variables('DEEPSEEK'),
    defaultModel: 'deepseek-flash',
    defaultBaseUrl: 'https://api.deepseek.com',
    keyPage: 'https://platform.deepseek.com/api_keys',
  },
  {
    name: 'qwen',
    label: 'Qwen',
    ...variables('DASHSCOPE', 'QWEN', 'ALIBABA'),
    defaultModel: 'qwen3.7-plus',
    defaultBaseUrl: 'https://dashscope.aliyuncs.com/compatible-mode/v1',
    keyPage: 'https://bailian.console.aliyun.com',
  },
  {
    name: 'openai',
    label: 'OpenAI',
    ...variables('OPENAI'),
    defaultModel: 'gpt-6.1-terra',
    defaultBaseUrl: 'https://api.openai.com/v1',
    keyPage: 'https://platform.openai.com/api-keys',
  },
  {
    name: 'anthropic',
    label: 'Anthropic',
    ...variables('ANTHROPIC'),
    defaultModel: 'claude-sonnet-5-6',
    defaultBaseUrl: 'https://api.anthropic.com/v1',
    keyPage: 'https://platform.claude.com/settings/keys',
  },
  {
    name: 'gemini',
    label: 'Gemini',
    ...variables('GEMINI'),
    // The order of Google's own SDK.
    keyVariables: ['GOOGLE_API_KEY', 'GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
    defaultModel: 'gemini-flash-latest',
    defaultBaseUrl: 'https://generativelanguage.googleapis.com/v1beta',
    keyPage: 'https://aistudio.google.com/apikey',
  },
  ollama,
];

const NO_CREDIT = /insufficient_quota|insufficient balance/i;

/** `compatible` is any other Chat Completions endpoint. */
export const quirks: Record<ProviderName | 'compatible', Quirks> = {
  deepseek: {
    api: 'chat',
    tools: { maxTools: 128, refuses: ['name', 'root-type', 'malformed'] },
    contextWindows: [[/^deepseek-(flash|v4)/, 1_000_000]],
    textOnlyModels: /^deepseek-v4-pro/,
    alwaysReasoning: /^/,
    finalQuota: NO_CREDIT,
    retired: new Map([
      ['deepseek-chat', 'deepseek-flash'],
      ['deepseek-reasoner', 'deepseek-v4-pro'],
    ]),
  },
  qwen: {
    api: 'chat',
    tools: { maxTools: 128, refuses: ['name'] },
    askForParallelCalls: true,
    // Here `insufficient_quota` is a limit on tokens a minute, which passes.
    finalQuota: /Arrearage|FreeTierOnly|free (allocated )?(quota|tier)/i,
    authHint: 'A DashScope key works only in its own region: set DASHSCOPE_API_BASE_URL to the URL of that region.',
  },
  openai: {
    api: 'responses',
    tools: {
      maxTools: 128,
      refuses: ['name', 'root-type', 'root-combinator', 'no-items', 'malformed', 'lookaround'],
      unsupported: ['propertyNames'],
    },
    finalQuota: NO_CREDIT,
  },
  anthropic: {
    api: 'anthropic',
    tools: {
      refuses: ['name', 'root-type', 'root-combinator', 'key', 'malformed', 'old-dialect'],
      propertyKey: /^[\w.-]{1,64}$/,
    },
    finalQuota: /credit balance is too low|usage limits?/i,
  },
  gemini: {
    api: 'gemini',
    tools: {
      maxTools: 512,
      refuses: ['name', 'root-type', 'no-items', 'key', 'malformed', 'reference'],
      toolName: /^[A-Za-z_][\w.:-]{0,127}$/,
      propertyKey: /^[A-Za-z_]\w{0,63}$/,
      declareRequired: true,
      unsupported: ['const'],
    },
    finalQuota: /PerDay/,
  },
  ollama: {
    api: 'chat',
    tools: { refuses: [], only: ['type', 'anyOf', 'items', 'description', 'enum', 'properties', 'required'] },
    finalQuota: NO_CREDIT,
  },
  compatible: {
    api: 'chat',
    // llama.cpp compiles schemas to a grammar, and fails on many patterns and on long length bounds.
    tools: { refuses: [], unsupported: ['pattern', 'minLength', 'maxLength'] },
    alwaysReasoning: /^deepseek-(flash|v\d|chat|reasoner)/,
    askForParallelCalls: true,
    finalQuota: NO_CREDIT,
  },
};
