import { detectModel, providers, resolveModel, UsageError } from 'tooldock';
import { expect, test } from 'vitest';
import { MOCK_KEY } from '../support/strict-model.js';
import { mocked, run } from './helpers.js';

const keys = Object.fromEntries(providers.flatMap(({ keyVariable }) => (keyVariable ? [[keyVariable, 'key']] : [])));

test.each([
  ['deepseek', {}, 'deepseek/deepseek-flash'],
  ['DeepSeek/', { DEEPSEEK_MODEL: 'b' }, 'deepseek/b'],
  ['deepseek', { DEEPSEEK_API_MODEL: 'a', DEEPSEEK_MODEL: 'b' }, 'deepseek/a'],
  ['deepseek/c', { DEEPSEEK_API_MODEL: 'a', TOOLDOCK_MODEL: 'qwen' }, 'deepseek/c'],
  ['dashscope/qwen-plus', {}, 'qwen/qwen-plus'],
  ['qwen-plus', {}, 'qwen/qwen-plus'],
  ['ollama/hf.co/org/model:Q4', {}, 'ollama/hf.co/org/model:Q4'],
  [undefined, {}, 'deepseek/deepseek-flash'],
  [undefined, { DEEPSEEK_API_KEY: ' ' }, 'qwen/qwen3.7-plus'],
  [undefined, { TOOLDOCK_MODEL: 'qwen/qwen4-max' }, 'qwen/qwen4-max'],
])('%s with %o is %s', async (spec, env, id) => {
  expect((await resolveModel(spec, { env: { ...keys, ...env } })).id).toBe(id);
});

test.each([
  ['deepsek/x', {}, /Did you mean "deepseek"/],
  ['qwen3:8b', {}, /PROVIDER\/ID.*ollama/],
  ['anthropic', { env: {} }, /Set ANTHROPIC_API_KEY/],
  ['deepseek', { env: { DEEPSEEK_API_KEY: '你的密钥' } }, /^DEEPSEEK_API_KEY holds/],
  [
    'deepseek',
    { env: { ...keys, DEEPSEEK_BASE_URL: 'sk-secret' } },
    /^DEEPSEEK_BASE_URL must be a URL that starts with http:\/\/ or https:\/\/\.$/,
  ],
  ['deepseek', { env: { ...keys, TOOLDOCK_MODEL_RETRIES: 'many' } }, /TOOLDOCK_MODEL_RETRIES must be/],
  [undefined, { baseUrl: 'http://model.invalid/v1' }, /needs --model/],
])('%s with %o is a usage error', async (spec, options, message) => {
  const resolving = resolveModel(spec, { env: keys, ...options });
  await expect(resolving).rejects.toThrow(UsageError);
  await expect(resolving).rejects.toThrow(message);
});

test('with no key, an installed Ollama model that calls tools is used', async () => {
  const { mock } = await mocked('ollama', [], { installed: ['nomic-embed-text', 'gemma2:2b', 'qwen3:4b'] });
  expect(await detectModel(mock.env)).toBe('ollama/qwen3:4b');
  expect((await resolveModel('ollama', mock.options)).id).toBe('ollama/qwen3:4b');
  expect(await detectModel({ ...mock.env, OLLAMA_MODEL: 'gemma2:2b' })).toBe('ollama/gemma2:2b');
});

test('with nothing at all, the error lists the choices', async () => {
  const { mock } = await mocked('ollama', [], { installed: [] });
  expect(await detectModel(mock.env)).toBeUndefined();
  await expect(resolveModel(undefined, mock.options)).rejects.toThrow(/DEEPSEEK_API_KEY.*Ollama.*--model local/);
  await expect(resolveModel('ollama', mock.options)).rejects.toThrow(/ollama pull/);
});

test.each([
  ['ollama', 'OLLAMA_HOST', '127.0.0.1:PORT'],
  ['ollama', 'OLLAMA_HOST', ':PORT'],
  ['ollama', 'OLLAMA_BASE_URL', 'http://127.0.0.1:PORT/v1/'],
  ['deepseek', 'DEEPSEEK_BASE_URL', ' http://127.0.0.1:PORT/chat/completions\r'],
  ['qwen', 'DASHSCOPE_BASE_URL', 'http://127.0.0.1:PORT'],
  ['anthropic', 'ANTHROPIC_BASE_URL', 'http://127.0.0.1:PORT/'],
  ['gemini', 'GEMINI_BASE_URL', 'http://127.0.0.1:PORT'],
])('%s is reached with %s=%j', async (provider, variable, value) => {
  const { mock } = await mocked(provider, ['Hi']);
  const key = Object.entries(mock.env).filter(([name]) => name.endsWith('_KEY'));
  const env = { ...Object.fromEntries(key), [variable]: value.replace('PORT', new URL(mock.url).port) };
  expect((await run(await resolveModel(mock.model, { env }))).message.text).toBe('Hi');
});

test("--base-url takes the id as it is, and never a provider's key", async () => {
  const { mock } = await mocked('compatible', ['Hi']);
  const env = Object.fromEntries(Object.keys(keys).map((name) => [name, MOCK_KEY]));
  await expect(run(await resolveModel('deepseek/x', { baseUrl: mock.url, env }))).rejects.toThrow(
    'Set TOOLDOCK_API_KEY',
  );
  expect(mock.refusals).toEqual(['Incorrect API key provided: undefined']);
  await run(await resolveModel('deepseek/x', mock.options));
  expect(mock.requests[0].model).toBe('deepseek/x');
});
