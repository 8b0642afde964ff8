import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { fixture, root, runCommand, scratch, startNode } from '../support/command.js';
import { startStrictModel } from '../support/strict-model.js';

const run = promisify(execFile);
const here = (path) => join(root, 'test/languages', path);
const built = (path) => join(root, '.cache/languages', path);
const python = built('.venv/bin/python');
const ours = fixture('for-other-languages.mjs');
let http;

beforeAll(async () => {
  mkdirSync(built(''), { recursive: true });
  cpSync(here('java'), built('java'), { recursive: true });
  // A Python file runs in the .venv beside it.
  cpSync(join(root, 'examples/word_count.py'), built('word_count.py'));
  await Promise.all([
    run('python3', ['-m', 'venv', built('.venv')]).then(() =>
      run(python, ['-m', 'pip', 'install', '-qr', here('requirements.txt')]),
    ),
    run('go', ['build', '-buildvcs=false', '-o', built('orders'), '.'], { cwd: here('go') }),
    run('mvn', ['--batch-mode', '--quiet', 'package'], { cwd: built('java') }),
  ]);
  http = startNode([ours, '0']);
  await once(http.child.stdout, 'data');
});
afterAll(() => http?.child.kill());

test('one question uses Python, Java and Go servers together', async () => {
  const calls = [
    { name: 'count_characters', arguments: { text: '你好世界' } },
    { name: 'open_account', arguments: { account: 9007199254740993n, owner: '李四' } },
    { name: 'next_order', arguments: { id: '9007199254740993' } },
  ];
  const model = await startStrictModel(({ round, results }) =>
    round === 1 ? { calls } : results.map(({ text }) => text).join('; '),
  );
  const config = join(scratch(), 'mcp.json');
  writeFileSync(config, JSON.stringify({ mcpServers: { orders: { command: built('orders') } } }));
  const servers = [built('word_count.py'), built('java/target/ledger.jar'), 'orders'];
  const { status, stdout } = await runCommand(['ask', 'Do all three.', ...servers, '--config', config, '--yes'], {
    env: model.env,
  });
  await model.close();
  expect([status, model.refusals]).toEqual([0, []]);
  expect(stdout).toBe('你好世界 has 4 characters; 李四 owns 9007199254740993; next is 9007199254740994\n');
});

test.each([
  ['stdio', 'auto', '2026-07-28'],
  ['stdio', 'legacy', '2025-11-25'],
  ['/mcp', 'auto', '2026-07-28'],
  ['/mcp', 'legacy', '2025-11-25'],
  ['/sse', 'legacy', '2025-11-25'],
])('the Python client uses our server on %s in mode %s', async (transport, mode, version) => {
  const target =
    transport === 'stdio' ? [process.execPath, ours] : [new URL(transport, http.output.stdout.trim()).href];
  expect(JSON.parse((await run(python, [here('client.py'), mode, ...target])).stdout)).toEqual({
    version,
    tools: ['add', 'ask_name'],
    sum: '42',
    bad: true,
    asked: 'You are 张三',
    resource: 'Hello, Li!',
    prompt: '你好，小龙！',
  });
});
