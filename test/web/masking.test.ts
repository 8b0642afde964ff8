import { afterAll, expect, test, vi } from 'vitest';
import { configWith, startInspector } from '../support/inspector.js';
import { cellar } from './cellar.js';

const ui = await startInspector(configWith({ cellar }));
const { parts } = ui.watch();
afterAll(() => ui.close());
await vi.waitUntil(() => parts['lists:cellar']?.templates.length, { timeout: 30_000 });
const read = (uri) => ui.act('request', { server: 'cellar', method: 'resources/read', params: { uri } });

test('a masked choice of a field works in that field alone', async () => {
  expect(JSON.stringify(parts['lists:cellar'])).not.toContain('postgres');
  expect((await ui.callTool('cellar', 'pick', { engine: '[secret]' })).content[0].text).toBe('The right engine');
  await expect(ui.callTool('cellar', 'pick', { note: '[secret]' })).rejects.toThrow('Put the real value');
});

test('a masked template can be filled in, but URIs that look alike when masked are not guessed at', async () => {
  expect((await read('[secret]://db/wines')).contents[0].text).toBe('Rows of wines');
  await expect(read('[secret]://db/[secret]')).rejects.toThrow('Put the real value');
  await expect(read('twin://host/[secret]')).rejects.toThrow('Put the real value');
});

test("the answer to a server's question never carries the mask", async () => {
  const result = ui.callTool('cellar', 'ask');
  await expect.poll(() => parts.questions?.length).toBe(1);
  const answer = (content) => ui.act('answer', { id: parts.questions[0].id, answer: { action: 'accept', content } });
  await expect(answer({ note: '[secret]' })).rejects.toThrow('Put the real value');
  await answer({ engine: '[secret]' });
  expect((await result).content[0].text).toBe('The right engine');
});

test("a terminal's colour codes are in neither the log, the status nor a failure", async () => {
  await expect(ui.callTool('cellar', 'crash')).rejects.toThrow(/ Out of wine$/m);
  await expect.poll(() => parts.servers[0].error).toMatch(/ Out of wine$/m);
  await expect.poll(() => parts['log:cellar']?.map(({ text }) => text)).toContain('Out of wine');
});
