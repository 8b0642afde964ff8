import { UsageError } from '../platform/errors.js';
import { didYouMean } from '../platform/suggest.js';
import { ModelError } from './errors.js';
import { ollama, type Provider, providers, quirks } from './providers.js';
import { type Environment, firstSet, parseBaseUrl, providerUrl, readKey, readLimits } from './settings.js';
import type { Model } from './types.js';
import type { Endpoint } from './wire.js';

export interface ModelOptions {
  /** Any Chat Completions endpoint. The model is then that endpoint's own id, and the key is `TOOLDOCK_API_KEY`. */
  baseUrl?: string;
  /** Where keys, base URLs and model names are read. Default `process.env`. */
  env?: Environment;
  /** Progress of the embedded model's first download. */
  onDownload?(progress: { what: string; received: number; total?: number }): void;
  /** Stops that download. */
  signal?: AbortSignal;
}

const OTHER_NAMES = new Map([
  ['dashscope', 'qwen'],
  ['alibaba', 'qwen'],
  ['claude', 'anthropic'],
  ['google', 'gemini'],
]);
/** A model's id alone is enough where it tells its maker. Ollama's ids for the same families have a colon. */
const MAKERS: [RegExp, string][] = [
  [/^deepseek-[^:]+$/, 'deepseek'],
  [/^(qwen|qwq)[^:]+$/, 'qwen'],
  [/^(gpt-|o\d)[^:]*$/, 'openai'],
  [/^claude-/, 'anthropic'],
  [/^gemini-/, 'gemini'],
];

async function installedInOllama(env: Environment): Promise<string[] | undefined> {
  return (await import('./chat/ollama.js')).installedModels(providerUrl(ollama, env));
}

const configuredModel = (provider: Provider, env: Environment): string | undefined =>
  firstSet(env, provider.modelVariables)?.value ?? provider.defaultModel;

/** The model to use when none is named: `TOOLDOCK_MODEL`, else that of a key that is set, else a running Ollama's. */
export async function detectModel(env: Environment = process.env): Promise<string | undefined> {
  const chosen = firstSet(env, ['TOOLDOCK_MODEL']);
  if (chosen) return chosen.value;
  const keyed = providers.find((provider) => firstSet(env, provider.keyVariables));
  if (keyed) return `${keyed.name}/${configuredModel(keyed, env)}`;
  const [installed] = (await installedInOllama(env)) ?? [];
  return installed && `ollama/${configuredModel(ollama, env) ?? installed}`;
}

async function ollamaDefault(env: Environment): Promise<string> {
  const installed = await installedInOllama(env);
  if (installed?.[0]) return installed[0];
  if (installed) throw new UsageError('Ollama has no chat model. Fetch one with "ollama pull qwen3".');
  const message = `No Ollama answers at ${providerUrl(ollama, env).origin}. Start it with "ollama serve", or set OLLAMA_HOST.`;
  throw new ModelError('unavailable', message);
}

async function splitSpec(spec: string): Promise<[Provider, string]> {
  const [first = '', ...rest] = spec.split('/');
  const word = first.toLowerCase();
  const named = providers.find(({ name }) => name === (OTHER_NAMES.get(word) ?? word));
  if (named) return [named, rest.join('/')];
  const maker = MAKERS.find(([pattern]) => rest.length === 0 && pattern.test(spec))?.[1];
  const implied = providers.find(({ name }) => name === maker);
  if (implied) return [implied, spec];
  const names = [...providers.map(({ name }) => name), 'local'];
  const suggestion = didYouMean(first, spec.includes(':') ? [] : names);
  throw new UsageError(
    `"${spec}" names no provider.${suggestion} Write PROVIDER/ID with one of ${names.join(', ')}, or add --base-url for another endpoint.`,
  );
}

async function providerEndpoint(spec: string, env: Environment): Promise<Endpoint> {
  const [provider, id] = await splitSpec(spec);
  const key = readKey(env, provider.keyVariables);
  if (provider.keyVariable && !key) {
    throw new UsageError(
      `${provider.label} needs a key. Set ${provider.keyVariable} in the environment or in .env; keys are at ${provider.keyPage}.`,
    );
  }
  const model = id || configuredModel(provider, env) || (await ollamaDefault(env));
  return {
    id: `${provider.name}/${model}`,
    model,
    label: provider.label,
    provider,
    quirks: quirks[provider.name],
    baseUrl: providerUrl(provider, env),
    key: key?.value,
    keyVariable: key?.name,
    ...readLimits(env),
  };
}

function customEndpoint(url: string, model: string | undefined, env: Environment): Endpoint {
  const baseUrl = parseBaseUrl({ name: '--base-url', value: url.trim() });
  if (!model) throw new UsageError('--base-url needs --model ID, with the id that the endpoint knows its model by.');
  const keyVariable = 'TOOLDOCK_API_KEY';
  return {
    id: `${baseUrl.host}/${model}`,
    model,
    label: baseUrl.host,
    quirks: quirks.compatible,
    baseUrl,
    key: readKey(env, [keyVariable])?.value,
    keyVariable,
    ...readLimits(env),
  };
}

/**
 * The model for `PROVIDER/ID`, `PROVIDER` (its default model), `local` or `local/PATH.gguf`.
 * With no `spec`, the one that `detectModel` finds.
 */
export async function resolveModel(spec?: string, options: ModelOptions = {}): Promise<Model> {
  const { baseUrl, env = process.env, onDownload, signal } = options;
  const open = async (endpoint: Endpoint): Promise<Model> => (await import('./remote-model.js')).openModel(endpoint);
  if (baseUrl !== undefined) {
    return open(customEndpoint(baseUrl, spec?.trim() || firstSet(env, ['TOOLDOCK_MODEL'])?.value, env));
  }
  const chosen = spec?.trim() || (await detectModel(env));
  if (!chosen) {
    const keys = providers.flatMap(({ keyVariable }) => keyVariable ?? []).join(', ');
    throw new UsageError(
      `No model is set up. Set a key (${keys}), start Ollama, or pass --model local to download a small model that runs here.`,
    );
  }
  if (!/^local(\/|$)/i.test(chosen)) return open(await providerEndpoint(chosen, env));
  const { createLocalModel } = await import('./local/index.js');
  return createLocalModel(chosen.slice('local/'.length) || undefined, { env, onDownload, signal });
}
