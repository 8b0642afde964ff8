import { expect, test } from 'vitest';
import { stringifyJson } from '../../src/platform/json.js';
import { runCommand } from '../support/command.js';
import { configWith, SECRET, showroom, startInspector } from '../support/inspector.js';
import { MOCK_KEY, startStrictModel } from '../support/strict-model.js';

const itemsOf = (parts) => Array.from({ length: parts.chat?.length ?? 0 }, (_, index) => parts[`item:${index}`]);
const answered = (parts, length) => expect.poll(() => parts.chat).toMatchObject({ busy: false, length });

test('the page and the terminal continue each other’s conversations', async () => {
  const adding = { calls: [{ name: 'add', arguments: { a: 2, b: 3 } }] };
  await using model = await startStrictModel([adding, 'Five.', 'Six.']);
  await using ui = await startInspector(['calculator', ...model.args], model.env);
  const { parts } = ui.watch();
  await ui.act('ask', { text: 'Two and three?' });
  await answered(parts, 3);
  const { conversation: id } = parts.chat;
  await ui.act('openConversation');
  await answered(parts, 0);

  const env = { ...model.env, TOOLDOCK_HOME: ui.home };
  expect((await runCommand(['ask', 'And one more?', 'calculator', '--continue'], { env })).stdout).toBe('Six.\n');
  await ui.act('openConversation', { id });
  await answered(parts, 5);
  expect(itemsOf(parts)).toMatchObject([
    { kind: 'user', text: 'Two and three?' },
    { kind: 'call', call: { server: 'calculator', tool: 'add' }, outcome: 'ok', result: { content: [{ text: '5' }] } },
    { text: 'Five.' },
    { text: 'And one more?' },
    { text: 'Six.' },
  ]);
});

test('a secret is masked in a reply, even while only half of it has arrived', async () => {
  const halfway = { text: `It is ${SECRET.slice(0, -2)}`, cut: 'hang' };
  await using model = await startStrictModel([{ calls: [{ name: 'leak' }] }, `${SECRET} ${MOCK_KEY}`, halfway]);
  await using ui = await startInspector([...configWith({ showroom }), '--yes'], model.env);
  const { parts, updates } = ui.watch();
  await ui.act('ask', { text: 'The key?' });
  await answered(parts, 3);
  expect(parts['item:2'].text).toBe('[secret] [secret]');
  await ui.act('ask', { text: 'Again?' });
  await expect.poll(() => parts['item:4']?.text).toBe('It is ');
  await expect(ui.act('openConversation')).rejects.toThrow('still answering');

  const rows = await ui.exported('rows', { only: 'model' });
  expect(rows).toContain('The key is [secret]');
  expect(stringifyJson([updates, rows])).not.toContain(SECRET.slice(0, 14));
});

test('a server uses the model only if the user agrees', async () => {
  await using model = await startStrictModel(['Hello']);
  await using ui = await startInspector(configWith({ showroom }), model.env);
  const { parts } = ui.watch();
  async function think(answer) {
    const calling = ui.callTool('showroom', 'think').then(({ content }) => content[0].text, String);
    await expect.poll(() => parts.questions).toMatchObject([{ kind: 'sampling' }]);
    await ui.act('answer', { id: parts.questions[0].id, answer });
    await expect.poll(() => parts.questions).toEqual([]);
    return calling;
  }
  expect(await think(false)).toContain('declined');
  expect(model.requests).toEqual([]);
  expect(await think(true)).toBe('Hello');
  expect((await ui.rows({ only: 'model' })).rows).toMatchObject([{ method: 'model/sampling', state: 'ok' }]);
});

test('a limit and a failure are told in the conversation, and it goes on', async () => {
  const adding = { calls: [{ name: 'add', arguments: { a: 1, b: 1 } }] };
  await using model = await startStrictModel([adding, { status: 400, error: 'Not today' }, 'Two.']);
  await using ui = await startInspector(['calculator', '--max-rounds', '1'], model.env);
  const { parts } = ui.watch();
  for (const [turn, text] of ['One?', 'Two?', 'Three?'].entries()) {
    await ui.act('ask', { text });
    await answered(parts, 3 + turn * 2);
  }
  expect(parts['item:2']).toEqual({ kind: 'warning', text: expect.stringContaining('--max-rounds') });
  expect(parts['item:4']).toEqual({ kind: 'error', text: expect.stringContaining('Not today') });
  expect(parts['item:6'].text).toBe('Two.');

  await ui.act('openConversation', { id: parts.chat.conversation });
  await answered(parts, 5);
  expect(itemsOf(parts).map(({ text }) => text)).toEqual(['One?', undefined, 'Two?', 'Three?', 'Two.']);
});
