import { expect, test } from 'vitest';
import { mocked, result, run, tool, user } from './helpers.js';

test.each(['deepseek', 'qwen', 'ollama', 'compatible'])('%s calls tools and answers', async (provider) => {
  const calls = [{ name: '查订单', arguments: { id: 9007199254740993n } }, { name: 'b' }];
  const { model, mock } = await mocked(provider, [{ reasoning: 'Let me think', calls }, 'Done']);
  const tools = [tool('查订单'), tool('b')];
  const { message } = await run(model, { tools, system: 'Be brief' });
  expect(message.toolCalls).toMatchObject(calls);
  const messages = [user('Hi'), message, ...message.toolCalls.map((call) => result(call, 'ok'))];
  expect((await run(model, { tools, messages })).message.text).toBe('Done');
  expect(mock.requests[1]).toMatchObject({ round: 2, question: 'Hi', results: [{ text: 'ok' }, { text: 'ok' }] });
});
