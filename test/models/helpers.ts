import { resolveModel } from 'tooldock';
import { onTestFinished } from 'vitest';
import { startStrictModel } from '../support/strict-model.js';

export const user = (text) => ({ role: 'user', content: [{ type: 'text', text }] });
export const result = (call, content, isError = false) => ({
  role: 'tool',
  callId: call.id,
  name: call.name,
  content: typeof content === 'string' ? [{ type: 'text', text: content }] : content,
  isError,
});
/** An answer, and a result for each of its calls. */
export const answered = (message) => [message, ...message.toolCalls.map((call) => result(call, 'ok'))];
export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==';
export const tool = (name, properties = {}) => ({
  name,
  description: `Does ${name}`,
  inputSchema: { type: 'object', properties },
});

/** Reads a whole stream. The result is its `finish` event, with ways to get at the others. */
export async function run(model, request = {}) {
  const events = [];
  for await (const event of model.stream({ messages: [user('Hi')], tools: [], ...request })) events.push(event);
  const of = (type) => events.filter((event) => event.type === type);
  const joined = (type) =>
    of(type)
      .map((event) => event.text)
      .join('');
  return { ...events.at(-1), of, joined };
}

/** A strict mock that closes with the test, and a model that talks to it. */
export async function mocked(provider, script, { env, model: spec, ...options } = {}) {
  const mock = await startStrictModel(script, { provider, ...options });
  onTestFinished(mock.close);
  const model = await resolveModel(spec ?? mock.model, { ...mock.options, env: { ...mock.env, ...env } });
  return { mock, model };
}
