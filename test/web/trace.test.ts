import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { runCommand, scratch } from '../support/command.js';
import { configWith, everything, showroom, startInspector } from '../support/inspector.js';

const ui = await startInspector(configWith({ showroom, everything }));
afterAll(() => ui.close());

async function replay(recording, ...words) {
  const path = join(scratch(), 'traffic.jsonl');
  writeFileSync(path, recording);
  return (await runCommand(['call', path, ...words])).stdout;
}

test('requests are paired with their answers, in both directions and eras', async () => {
  const { parts } = ui.watch();
  await Promise.all([ui.callTool('showroom', 'fail'), ui.callTool('everything', 'echo', { message: 'Marco' })]);
  const asking = ui.callTool('everything', 'trigger-elicitation-request');
  await expect.poll(() => parts.questions?.length).toBe(1);
  expect((await ui.rows({ words: '"elicitation/create"' })).rows).toMatchObject([{ state: 'pending' }]);
  await ui.act('answer', { id: parts.questions[0].id, answer: { action: 'decline' } });
  await asking;

  const timed = { duration: expect.any(Number) };
  expect((await ui.rows({ words: '"elicitation/create"' })).rows).toMatchObject([
    { ...timed, direction: 'from-server', state: 'ok' },
  ]);
  expect((await ui.rows({ only: 'error', peer: 'showroom' })).rows).toMatchObject([{ ...timed, subject: 'fail' }]);
  const { rows } = await ui.rows({ words: 'echo: MARCO' });
  expect(rows).toMatchObject([{ ...timed, peer: 'everything', method: 'tools/call' }]);
  const { messages } = await ui.act('traceEntry', { source: 'live', id: rows[0].id });
  expect(messages.map(({ direction }) => direction)).toEqual(['to-server', 'from-server']);
});

test('a call that is cancelled, or whose server goes, does not stay waiting', async () => {
  const states = async () => (await ui.rows({ words: 'tools/call "hang"' })).rows.map(({ state }) => state);
  const controller = new AbortController();
  await ui
    .callTool('showroom', 'hang', {}, { signal: controller.signal, onUpdate: () => controller.abort() })
    .catch(() => {});
  await expect.poll(states).toEqual(['cancelled']);
  const restart = () => ui.act('restart', { server: 'showroom' });
  await expect(ui.callTool('showroom', 'hang', {}, { onUpdate: restart })).rejects.toThrow('showroom');
  await expect.poll(states).toEqual(['cancelled', 'unanswered']);
});

test('an export replays, even after the trace was cleared, and opens again', async () => {
  await ui.callTool('everything', 'echo', { message: 'Before' });
  await ui.act('clearTrace');
  await ui.callTool('everything', 'get-sum', { a: 2, b: 40 });
  const text = await ui.exported('recording');
  expect(text).not.toContain('Before');
  expect(await replay(text, 'get-sum', 'a=2', 'b=40')).toContain('42');

  for (const saved of [text, `\uFEFF${text.replaceAll('\n', '\r\n')}`]) {
    await ui.act('openRecording', { name: 'traffic.jsonl', text: saved });
    const { rows } = await ui.act('traceRows', { source: 'recording', filter: { words: 'tools/call' }, count: 9 });
    expect(rows).toMatchObject([{ subject: 'get-sum', state: 'ok' }]);
  }
  await expect(ui.act('openRecording', { name: 'notes.txt', text: 'Tea' })).rejects.toThrow(
    'notes.txt is not a recording',
  );
});

test('messages of any shape get a row', async () => {
  const odd = [{}, { id: 9, result: null }, { method: 5, params: 'x' }, { method: 'a', id: {}, params: { ref: {} } }];
  const lines = odd.map((message) => ({ server: 'odd', connection: 'a/1', direction: 'from-server', message }));
  const text = [{ format: 'tooldock-recording', version: 1 }, ...lines].map((line) => JSON.stringify(line)).join('\n');
  await ui.act('openRecording', { name: 'odd.jsonl', text });
  expect(await ui.act('traceRows', { source: 'recording', filter: {}, count: 9 })).toMatchObject({ total: 4 });
});

test.each([
  ['--max-trace-messages', 200],
  ['--max-trace-bytes', 20_000],
])('past %s the oldest messages go, and the rest still replays', async (setting, limit) => {
  await using small = await startInspector([...configWith({ showroom }), setting, String(limit)]);
  await small.callTool('showroom', 'flood', { count: 2000 });
  await small.callTool('showroom', 'order', { id: 2n ** 64n });
  const { rows, messages, dropped } = await small.rows();
  expect(dropped.setting).toBe(setting);
  expect(messages).toBeLessThanOrEqual(200);
  expect(dropped.messages + messages).toBeGreaterThan(2000);
  expect(rows.at(-2).subject).toBe('line-2000-end');
  expect(await replay(await small.exported('recording'), 'order', `id=${2n ** 64n}`)).toContain(`${2n ** 64n}`);
});
