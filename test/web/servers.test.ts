import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { parseJson, stringifyJson } from '../../src/platform/json.js';
import { approve, startProtected } from '../remote/issuer.js';
import { cli, root, scratch } from '../support/command.js';
import { configWith, SECRET, showroom, startInspector } from '../support/inspector.js';

const ui = await startInspector(
  configWith({
    showroom,
    mirror: { ...showroom, env: { DB_PASSWORD: 'mirror' } },
    gone: { command: 'no-such-program' },
  }),
);
afterAll(() => ui.close());
const page = ui.watch();
const shell = async (script, cwd = scratch()) => (await promisify(execFile)('sh', ['-c', script], { cwd })).stdout;
const commandFor = (params, method = 'tools/call') => ui.act('commandLine', { server: 'showroom', method, params });

test('a server that cannot start says why, and costs only itself', async () => {
  await expect.poll(() => page.parts.servers?.map(({ state }) => state)).toEqual(['running', 'running', 'failed']);
  expect(page.parts.servers[2].error).toContain('no-such-program');
  expect(page.parts.servers[0].source.watched).toBe(false);
});

test('no secret reaches the page, and what is listed under a masked name still works', async () => {
  expect((await ui.callTool('showroom', 'leak')).content[0].text).toBe('The key is [secret]');
  await expect.poll(() => page.parts['lists:showroom']?.resources[0]?.uri).toBe('vault://[secret]/door');
  const params = { uri: 'vault://[secret]/door' };
  const read = await ui.act('request', { server: 'showroom', method: 'resources/read', params });
  expect(read.contents).toMatchObject([{ ...params, text: 'Opened' }]);
  expect((await ui.callTool('mirror', '[secret]', { a: 1 })).structuredContent).toEqual({ a: 1 });
  await expect(ui.callTool('showroom', 'order', { id: 1, note: '[secret]' })).rejects.toThrow('real value');

  expect(page.parts['log:showroom'][0].text).toBe('started with [secret]');
  const everything = [page.updates, await ui.rows(), await ui.exported('recording'), await ui.exported('rows')];
  expect(stringifyJson(everything)).not.toContain(SECRET);
});

test('a page to visit is offered only if it is https or on this machine', async () => {
  for (const url of ['javascript:alert(1)', 'http://example.com/']) {
    await expect(ui.callTool('showroom', 'visit', { url })).rejects.toThrow('not https');
  }
  const visit = ui.callTool('showroom', 'visit', { url: 'https://example.com/pay' });
  await expect.poll(() => page.parts.questions).toMatchObject([{ kind: 'page', url: 'https://example.com/pay' }]);
  await ui.act('answer', { id: page.parts.questions[0].id, answer: { action: 'accept' } });
  expect((await visit).content[0].text).toBe('accept');
});

test('a sign-in is offered in the page, and its token is masked', async () => {
  const { url, issuer } = await startProtected();
  await using remote = await startInspector(configWith({ vault: { url } }));
  const { parts } = remote.watch();
  await expect.poll(() => parts.questions).toMatchObject([{ kind: 'page', server: 'vault' }]);
  const [question] = parts.questions;
  await remote.act('answer', { id: question.id, answer: { action: 'accept' } });
  await approve(question.url);
  await expect.poll(() => parts.servers[0].state).toBe('running');
  const [token] = issuer.tokens.keys();
  expect((await remote.callTool('vault', 'echo', { text: token })).content[0].text).toBe('[secret]');
  expect(await remote.exported('recording')).not.toContain(token);
});

test('a question is withdrawn when its call is cancelled', async () => {
  const controller = new AbortController();
  ui.callTool('showroom', 'ask', {}, controller).catch(() => {});
  await expect.poll(() => page.parts.questions).toMatchObject([{ kind: 'form' }]);
  const [{ id }] = page.parts.questions;
  controller.abort();
  await expect.poll(() => page.parts.questions).toEqual([]);
  await expect(ui.act('answer', { id, answer: {} })).rejects.toThrow('no longer open');
});

test.skipIf(process.platform === 'win32')('a copied command repeats the request exactly', async () => {
  const tooldock = `tooldock() { "${process.execPath}" "${cli}" "$@"; }\n`;
  const args = { id: 2n ** 70n, note: `it's "$(touch hacked)" \`touch hacked\` \\ \n\u001b[2J\u202e 中文` };
  const folder = scratch();
  const [called, prompted] = await Promise.all([
    shell(tooldock + (await commandFor({ name: 'order', arguments: args })), folder),
    shell(
      tooldock + (await commandFor({ name: 'greet', arguments: { who: "O'Neil; touch hacked" } }, 'prompts/get')),
      folder,
    ),
  ]);
  expect(parseJson(called)).toEqual(args);
  expect(prompted).toBe("Hello O'Neil; touch hacked\n");
  expect(readdirSync(folder)).toEqual([]);
});

test.skipIf(process.platform === 'win32')('whatever a tool is named, the name stays one word', async () => {
  const unit = fc.constantFrom(...`'"\\$\`!*?~#&|;<>(){}[]=-a \n中`);
  const names = fc.sample(fc.string({ unit, minLength: 1 }), { seed: 7, numRuns: 100 });
  const lines = await Promise.all(names.map((name) => commandFor({ name })));
  const printed = await shell(`tooldock() { for last; do :; done; printf '%s\\0' "$last"; }\n${lines.join('\n')}`);
  expect(printed.split('\0').slice(0, -1)).toEqual(names);
  expect(await commandFor({ name: '--stdio=x' })).toMatch(/ showroom -- --stdio=x$/);
  await expect(commandFor({ name: 'a\u001b[201~b' })).rejects.toThrow('control characters');
});

test('a copied command names each server as it was given, even where two share a name', async () => {
  const [script] = showroom.args;
  const line = `node "${script}" other`;
  await using named = await startInspector([script, 'greeter', '--stdio', line, '--no-watch']);
  const commandTo = (server) =>
    named.act('commandLine', { server, method: 'resources/read', params: { uri: 'a://b' } });
  expect(await commandTo('greeter')).toBe('tooldock read greeter a://b');
  expect(await commandTo('showroom')).toMatch(/^tooldock read '?[^-].*showroom\.mjs'? a:\/\/b$/);
  expect(await commandTo('showroom-2')).toBe(`tooldock read --stdio '${line}' a://b`);
  const { parts } = named.watch();
  await expect.poll(() => parts.servers?.[0].source).toEqual({ path: script, watched: false });
});

test('a named server restarts when its source changes, and recovers from a broken save', async () => {
  const folder = scratch();
  const save = (name, text) => {
    writeFileSync(join(folder, 'saving.tmp'), text);
    renameSync(join(folder, 'saving.tmp'), join(folder, name));
  };
  mkdirSync(join(folder, 'lib'));
  save('lib/name.mjs', 'export default "first"');
  save(
    'draft.mjs',
    `import { McpServer } from '${pathToFileURL(join(root, 'dist/server.js'))}';
     import name from './lib/name.mjs';
     const server = new McpServer({ name: 'draft', version: '1' });
     server.registerTool(name, {}, () => name);
     await server.serve();`,
  );
  await using draft = await startInspector([join(folder, 'draft.mjs')]);
  const { parts } = draft.watch();
  const toolName = () => parts['lists:draft']?.tools[0]?.tool.name;
  await expect.poll(toolName).toBe('first');

  save('lib/name.mjs', 'export default (');
  await expect.poll(() => parts.servers[0].error).toContain('SyntaxError');
  save('lib/name.mjs', 'export default "second"');
  save('data.json', '{}');
  await expect.poll(toolName).toBe('second');
  const restarts = parts['log:draft'].filter(({ kind }) => kind === 'restart');
  expect(new Set(restarts.map(({ text }) => text))).toEqual(new Set([join(folder, 'lib/name.mjs')]));
});
