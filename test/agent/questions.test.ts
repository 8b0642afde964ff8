// What a question may be, and how one follows another.
import { UsageError } from 'tooldock';
import { expect, test } from 'vitest';
import { call, run, setUp } from './support.js';

const said = ({ messages }) => messages.map(({ role, text }) => `${role}: ${text}`);
const NOTE = expect.stringMatching(/^user: .*ended without an answer/);

test('messages may have plain text as their content', async () => {
  const { agent, mock } = await setUp(['Fine']);
  await agent.ask([
    { role: 'user', content: '你好' },
    { role: 'assistant', content: 'Hello' },
    { role: 'user', content: [{ type: 'text', text: 'How are you?' }] },
  ]);
  expect(said(mock.requests[0])).toEqual(['user: 你好', 'assistant: Hello', 'user: How are you?']);
});

test.each([
  [undefined],
  [{ role: 'user', content: 'Hi' }],
  [['Hi']],
  [[null]],
  [[{ type: 'text' }]],
  [[{ role: 'system', content: 'Be brief' }]],
  [[{ role: 'assistant', text: 'Hi' }]],
])('%j is refused as a question, and is not recorded', async (input) => {
  const { agent } = await setUp([]);
  const error = await agent.ask(input).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain('A question is text');
  expect(agent.conversation.messages).toEqual([]);
});

test.each(['round', 'result'])('a request that was stopped at "%s" is not left to run with the next', async (type) => {
  const script = ({ messages }) => (messages.at(-1).text === 'Delete all' ? { calls: [call('look')] } : 'Four');
  const { agent, mock } = await setUp(script, { tools: { look: () => 'seen' } });
  for await (const event of agent.stream('Delete all')) if (event.type === type) break;
  await agent.ask('2+2?');
  await agent.ask('Again?');
  expect(said(mock.requests.at(-1)).slice(-4)).toEqual([NOTE, 'user: 2+2?', 'assistant: Four', 'user: Again?']);
});

test('a typed answer counts as an answer', async () => {
  const { agent, mock } = await setUp([{ calls: [call('final_answer', { n: 4 })] }, 'Yes']);
  await run(agent, '2+2?', { output: { type: 'object' } });
  await agent.ask('Sure?');
  expect(said(mock.requests[1])).not.toContainEqual(NOTE);
});
