import { chmodSync, existsSync, lstatSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { loadConfig } from '../../src/index.js';
import { loadHere, place, read, tooldock, userFile, write } from './support.js';

const url = 'http://127.0.0.1:9/mcp';
const saved = (path = userFile()) => JSON.parse(read(path)).mcpServers;

test("add writes a command and a URL to the user's private file, and remove takes them out", async () => {
  await tooldock(
    'add',
    '笔记',
    '-e',
    'A=b=c',
    '--exclude',
    'rm*,mv',
    '--timeout',
    '90s',
    '--',
    'npx',
    '-y',
    'notes',
    '--json',
  );
  await tooldock(
    'add',
    'docs',
    url,
    '-H',
    'Key: ${KEY:-none}',
    '--transport',
    'sse',
    '--include',
    'find',
    '--allow',
    'find',
  );
  expect({ ...(await loadHere()).servers }).toEqual({
    笔记: {
      command: 'npx',
      args: ['-y', 'notes', '--json'],
      env: { A: 'b=c' },
      excludeTools: ['rm*', 'mv'],
      timeout: 90_000,
    },
    docs: { url, headers: { Key: 'none' }, transport: 'sse', includeTools: ['find'], allowTools: ['find'] },
  });
  expect(statSync(userFile()).mode & 0o777).toBe(0o600);
  expect(await tooldock('remove', 'docs', 'doc')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no server "doc"'),
  });
  expect(Object.keys(saved())).toHaveLength(2);
  await tooldock('remove', 'docs', '笔记');
  expect(saved()).toEqual({});
});

test('comments, layout, byte-order mark, line endings, link and mode all stay', async () => {
  const lines = [
    '\ufeff// mine',
    '{',
    '\t"mcpServers": {',
    '\t\t"a": {"command":"x", "env": {"K": "${KEY}"}} // first',
    '\t}',
    '}',
    '',
  ];
  const real = write('dotfiles/real.json', lines.join('\r\n'));
  chmodSync(real, 0o640);
  const link = join(place.project, 'link.json');
  symlinkSync(real, link);
  vi.stubEnv('KEY', 'very-secret-value');
  await tooldock('add', 'b', url, '--config', link);
  const added = [lines[3].replace('}} //', '}}, //'), '\t\t"b": {', `\t\t\t"url": "${url}"`, '\t\t}'];
  expect(read(real)).toBe(lines.toSpliced(3, 1, ...added).join('\r\n'));
  await tooldock('--config', link, 'remove', 'b');
  expect([read(real), lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([
    lines.join('\r\n'),
    true,
    0o640,
  ]);
});

test('a secret is saved by its name, even after the shell has expanded it', async () => {
  vi.stubEnv('DOCS_TOKEN', 'very-secret-value');
  const { stderr } = await tooldock('add', 'a', url, '-H', 'Authorization: Bearer very-secret-value');
  await tooldock('add', 'b', '--env', 'DOCS_TOKEN', '--', 'notes');
  expect(stderr).toContain('${DOCS_TOKEN}');
  expect(saved()).toEqual({
    a: { url, headers: { Authorization: 'Bearer ${DOCS_TOKEN}' } },
    b: { command: 'notes', env: { DOCS_TOKEN: '${DOCS_TOKEN}' } },
  });
});

test("a relative script in the user's file stays tied to its folder", async () => {
  write('server.js', '');
  await tooldock('add', 'a', '--', 'node', 'server.js');
  expect(saved().a).toEqual({ command: 'node', args: ['server.js'], cwd: place.project });
});

test('a file that does not parse is never touched', async () => {
  const broken = '{"mcpServers": {"a": {"command": "x"},\n';
  write('mcp.json', broken, place.home);
  const other = write('other.json', { mcpServers: { b: { url } } });
  for (const result of await Promise.all([
    tooldock('add', 'b', url),
    tooldock('remove', 'a'),
    tooldock('import', other),
  ])) {
    expect(result).toMatchObject({ status: 2, stderr: expect.stringMatching(/mcp\.json:2:1.*left as it is/) });
  }
  expect(read(userFile())).toBe(broken);
});

test('adds from several processes at once all land', async () => {
  const names = ['a', 'b', 'c', 'd', 'e'];
  await Promise.all(names.map((name) => tooldock('add', name, url)));
  expect(Object.keys(saved()).sort()).toEqual(names);
});

test('a name in use is replaced only by --force', async () => {
  write('mcp.json', { mcpServers: { a: { command: 'x' } } }, place.home);
  expect(await tooldock('add', 'a', url)).toMatchObject({ status: 2, stderr: expect.stringContaining('--force') });
  await tooldock('add', 'a', url, '--force');
  expect(saved()).toEqual({ a: { url } });
});

test.each([
  [['a', 'npx', '-y', 'notes'], 'Put -- before'],
  [['a'], 'Give one URL or command'],
  [[url], 'cannot name a server'],
  [['a', 'ws://127.0.0.1:9'], 'http://'],
  [['a', url, '--env', 'A=b'], '--header'],
  [['a', url, '--timeout', '60'], 'needs a unit'],
  [['a', url, '--project', '--config', 'x.json'], 'Give one'],
])('add %j is refused', async (args, message) => {
  expect(await tooldock('add', ...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(userFile())).toBe(false);
});

test.each([
  ['config.toml', '# mine\nmodel = "x"\n', 'bearer_token_env_var = "KEY"'],
  ['opencode.json', '{}', '"Bearer {env:KEY}"'],
  ['.vscode/mcp.json', '', '"servers"'],
  ['cline_mcp_settings.json', '{}', '"streamableHttp"'],
])("add writes %s in its owner's shape", async (name, text, expected) => {
  const file = write(name, text);
  await tooldock('add', 'a', url, '-H', 'Authorization: Bearer ${KEY}', '--config', file);
  vi.stubEnv('KEY', 'value');
  expect(read(file)).toContain(expected);
  expect((await loadConfig({ file })).servers.a).toMatchObject({ url, headers: { Authorization: 'Bearer value' } });
});

test('what a format cannot hold is refused', async () => {
  const file = write('config.toml', '');
  expect(await tooldock('add', 'a', '--config', file, '--', 'notes', '${KEY}')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no variables'),
  });
  expect(read(file)).toBe('');
});
