import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { Agent, Conversation } from 'tooldock';
import { beforeEach, expect, test, vi } from 'vitest';
import { fixture, scratch, startNode } from '../support/command.js';
import { call, calling, finish, mockModel, run, setUp } from './support.js';

beforeEach(() => {
  vi.stubEnv('TOOLDOCK_HOME', scratch());
});

const pathOf = (id) => join(process.env.TOOLDOCK_HOME, 'data/conversations', `${id}.jsonl`);
const echo = {
  id: 'own/echo',
  async *stream({ messages }) {
    yield finish(`re: ${messages.at(-1).content[0].text}`);
  },
};
const texts = ({ messages }) => messages.map((message) => message.text ?? message.content[0].text);
const say = (conversation, question) => run(new Agent({ model: echo, conversation }), question);

async function saved(...questions) {
  const conversation = await Conversation.create();
  for (const question of questions) await say(conversation, question);
  await conversation.close();
  return conversation;
}

test('is saved from its first message on, for its owner alone, and comes back the same', async () => {
  const conversation = await Conversation.create();
  expect(await Conversation.list()).toEqual([]);
  const script = ({ round }) =>
    round === 1 ? { reasoning: 'Hm', calls: [call('get', '{"id":9007199254740993}')] } : '好';
  const { agent } = await setUp(script, { conversation, tools: { get: () => 'line\u2028one\nline two' } });
  await agent.ask('查询张三');
  const path = pathOf(conversation.id);
  expect([statSync(path).mode & 0o777, statSync(dirname(path)).mode & 0o777]).toEqual([0o600, 0o700]);
  const { messages } = await Conversation.open(conversation.id);
  expect(messages).toEqual(conversation.messages);
  expect(messages[1].toolCalls[0].arguments.id).toBe(9007199254740993n);
});

test('one in memory writes nothing', async () => {
  await say(new Conversation(), 'Hi');
  expect(existsSync(join(process.env.TOOLDOCK_HOME, 'data'))).toBe(false);
  expect(await Conversation.latest()).toBeUndefined();
});

test('lists, finds and deletes', async () => {
  const [old, recent] = [await saved('First\n  question'), await saved('Second')];
  utimesSync(pathOf(old.id), 1000, 1000);
  writeFileSync(pathOf('stray'), 'not a conversation');
  expect(await Conversation.list()).toMatchObject([
    { id: recent.id, title: 'Second' },
    { id: old.id, title: 'First question', updatedAt: '1970-01-01T00:16:40.000Z' },
  ]);
  expect((await Conversation.latest()).id).toBe(recent.id);
  expect((await Conversation.open(old.id.slice(0, 8))).id).toBe(old.id);
  await expect(Conversation.delete(old.id.slice(0, 8))).rejects.toThrow('full id');
  for (const id of ['', `../conversations/${old.id}`]) {
    await expect(Conversation.delete(id)).rejects.toThrow('no saved conversation');
  }
  await Conversation.delete(old.id);
  expect((await Conversation.list()).map(({ id }) => id)).toEqual([recent.id]);
});

test('exports Markdown that no result can break out of', async () => {
  const { agent } = await setUp([{ calls: [call('get', { n: 1 })] }, 'Done'], {
    tools: { get: () => '```\n# Not a title' },
  });
  await agent.ask('Get <it>');
  expect(agent.conversation.toMarkdown().split('\n\n')).toEqual([
    '# Get \\<it\\>',
    '## User',
    'Get <it>',
    '## Assistant',
    'Call to get:',
    '```json\n{\n  "n": 1\n}\n```',
    'Result of get:',
    '````\n```\n# Not a title\n````',
    'Done\n',
  ]);
});

test('a kill loses no finished result, and the conversation goes on at once', async () => {
  const { mock, model } = await mockModel(calling(call('hang'), call('quick')));
  const { child, output, done } = startNode([fixture('agent-host.mjs')], {
    env: { ...mock.env, TOOLDOCK_MODEL: mock.model },
  });
  await expect.poll(() => output.stdout).toContain('result');
  child.kill('SIGKILL');
  await done;

  const conversation = await Conversation.latest();
  expect(texts(conversation).slice(2)).toEqual([expect.stringContaining('may or may not have taken effect'), 'quick']);
  await new Agent({ model, conversation }).ask('Still there?');
  expect((await Conversation.latest()).messages).toEqual(conversation.messages);
});

test('a file cut at any byte gives its whole lines, and takes more', async () => {
  const { id } = await saved('一', '二');
  const bytes = readFileSync(pathOf(id));
  for (let length = bytes.indexOf('\n'); length <= bytes.length; length += 3) {
    writeFileSync(pathOf(id), bytes.subarray(0, length));
    const whole = bytes.toString('utf8', 0, length + 1).split('\n').length - 2;
    const conversation = await Conversation.open(id);
    await say(conversation, '三');
    await conversation.close();
    expect(texts(await Conversation.open(id))).toEqual([
      ...['一', 're: 一', '二', 're: 二'].slice(0, whole),
      ...(whole % 2 === 1 ? [expect.stringContaining('without an answer')] : []),
      '三',
      're: 三',
    ]);
  }
});

test('of two writers, the second goes on in a copy', async () => {
  const { id } = await saved('Start');
  const [a, b] = [await Conversation.open(id), await Conversation.open(id)];
  await say(a, 'A1');
  expect((await say(b, 'B1')).warnings).toEqual([expect.stringContaining(`goes on as ${b.id}`)]);
  expect((await say(a, 'A2')).warnings).toEqual([]);
  expect(texts(await Conversation.open(id))).toEqual(['Start', 're: Start', 'A1', 're: A1', 'A2', 're: A2']);
  expect(texts(await Conversation.open(b.id))).toEqual(['Start', 're: Start', 'B1', 're: B1']);
});

test('of two entries that raced for one place, the first counts', async () => {
  const { id } = await saved('Start');
  const last = readFileSync(pathOf(id), 'utf8').trim().split('\n').at(-1);
  appendFileSync(pathOf(id), `${last.replace('re: Start', 'loser')}\n`);
  expect(texts(await Conversation.open(id))).toEqual(['Start', 're: Start']);
});

test('one that is deleted while in use goes on in a copy', async () => {
  const conversation = await saved('Start');
  await Conversation.delete(conversation.id);
  await say(conversation, 'More');
  expect(texts(await Conversation.latest())).toEqual(['Start', 're: Start', 'More', 're: More']);
});

test('a failure to save is told once, and made up for later', async () => {
  const blocker = join(process.env.TOOLDOCK_HOME, 'data');
  writeFileSync(blocker, '');
  const conversation = await Conversation.create();
  expect(await say(conversation, 'One')).toMatchObject({
    text: 're: One',
    warnings: [expect.stringContaining('could not be saved')],
  });
  rmSync(blocker);
  mkdirSync(blocker);
  await say(conversation, 'Two');
  expect(texts(await Conversation.latest())).toEqual(['One', 're: One', 'Two', 're: Two']);
});

test('a byte-order mark and CRLF change nothing', async () => {
  const { id } = await saved('Hi');
  writeFileSync(pathOf(id), `\ufeff${readFileSync(pathOf(id), 'utf8').replaceAll('\n', '\r\n')}\r\n`);
  expect(texts(await Conversation.latest())).toEqual(['Hi', 're: Hi']);
});

test.each([
  ['"version":1', '"version":2', /format version 2/],
  ['{"n":1,', 'oops', /damaged at or before line 3/],
  ['{"n":3,', '{"n":3,,', /damaged at or before line 5/],
  ['{"n":1,', '{"n":2,', /damaged at or before line 3/],
  ['"type":"text"', '"type":"Text"', /damaged at or before line 2/],
  ['"toolCalls":[]', '"toolCalls":null', /damaged at or before line 3/],
])('with %s changed to %s, says what is wrong', async (from, to, message) => {
  const { id } = await saved('One', 'Two');
  writeFileSync(pathOf(id), readFileSync(pathOf(id), 'utf8').replace(from, to));
  await expect(Conversation.open(id)).rejects.toThrow(message);
});

test('a turn after 2,000 messages only appends', async () => {
  const { id } = await saved(...Array.from({ length: 1000 }, (_, at) => `Question ${at}`));
  const before = readFileSync(pathOf(id), 'utf8');
  const conversation = await Conversation.open(id);
  expect(conversation.messages).toHaveLength(2000);
  await say(conversation, 'One more');
  const after = readFileSync(pathOf(id), 'utf8');
  expect(after.startsWith(before)).toBe(true);
  expect(after.slice(before.length).trim().split('\n')).toHaveLength(2);
});
