import { Agent, Conversation } from 'tooldock';
import { expect, test } from 'vitest';
import { call, mockModel, run, setUp } from './support.js';

const isSummary = ({ question }) => question.startsWith('Summarise the conversation');
const sized = (model, contextWindow) => ({ id: model.id, contextWindow, stream: (request) => model.stream(request) });
const words = (count) => 'word '.repeat(count);
/** Like a real summary, it keeps the facts that it is shown. */
const summaryOf = ({ question }) => `Facts: ${[...new Set(question.match(/fact-\d+/g))].join(' ')}`;
const factsIn = (request) => new Set(JSON.stringify(request.messages).match(/fact-\d+/g)).size;

test.each([
  ['near a known limit', 4000, false],
  ['when the provider says that it is too long', undefined, true],
])('older turns are summarised %s, and the record stays whole', async (_name, contextWindow, overflows) => {
  const script = (request) => (isSummary(request) ? summaryOf(request) : 'Noted');
  const { mock, model } = await mockModel(script, { contextWindow: 4000 });
  const conversation = await Conversation.create();
  const agent = new Agent({ model: sized(model, contextWindow), conversation });
  const events = [];
  for (let turn = 0; turn < 20; turn++) events.push(...(await run(agent, `fact-${turn} ${words(400)}`)).events);
  const count = (type) => events.filter((event) => event.type === type).length;
  expect(count('summarised')).toBeGreaterThan(1);
  expect(count('summarised')).toBeLessThan(6);
  expect(count('retry')).toBe(overflows ? count('summarised') : 0);
  expect(factsIn(mock.requests.at(-1))).toBe(20);
  await agent.close();

  const resumed = await Conversation.open(conversation.id);
  expect(resumed.messages).toHaveLength(40);
  const before = mock.requests.at(-1).messages;
  await new Agent({ model, conversation: resumed }).ask('And?');
  expect(mock.requests.at(-1).messages.slice(0, before.length)).toEqual(before);
});

test('within one long turn, the question stays word for word', async () => {
  let reads = 0;
  const script = (request) =>
    isSummary(request) ? summaryOf(request) : reads < 12 ? { calls: [call('read', { reads })] } : 'Done';
  const { mock, model } = await mockModel(script, { contextWindow: 4000 });
  const agent = new Agent({ model: sized(model, 4000), tools: { read: () => `fact-${reads++} ${words(500)}` } });
  const result = await run(agent, 'Read all twelve, please.');
  expect(result.text).toBe('Done');
  expect(result.of('summarised').length).toBeGreaterThan(0);
  expect(mock.requests.at(-1).messages[0].text).toMatch(/Facts: fact-0.*Read all twelve, please\.$/s);
  expect(factsIn(mock.requests.at(-1))).toBe(12);
});

test('one result that overflows an unknown window does not end the turn', async () => {
  const script = (request) =>
    isSummary(request) ? summaryOf(request) : factsIn(request) ? 'Done' : { calls: [call('read')] };
  const { agent } = await setUp(script, { tools: { read: () => `fact-1 ${words(7000)}` } }, { contextWindow: 1500 });
  expect((await run(agent)).text).toBe('Done');
});

test('a question that cannot fit fails, and the next one works', async () => {
  const script = (request) => (isSummary(request) ? 'A long question' : 'Fine');
  const { agent } = await setUp(script, {}, { contextWindow: 1500 });
  await agent.ask('Hello');
  await expect(agent.ask(words(20_000))).rejects.toMatchObject({ kind: 'overflow' });
  expect((await agent.ask('Shorter')).text).toBe('Fine');
});

test('a summary that fails ahead of need is only a warning', async () => {
  const { model } = await mockModel((request) =>
    isSummary(request) ? { status: 400, error: 'No summaries' } : 'Fine',
  );
  const agent = new Agent({ model: sized(model, 2000) });
  await agent.ask(words(1000));
  expect(await run(agent, words(500))).toMatchObject({
    text: 'Fine',
    warnings: [expect.stringContaining('No summaries')],
  });
});
