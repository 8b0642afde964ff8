import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { connect } from 'tooldock';
import { beforeAll, describe, expect, test } from 'vitest';
import { root, runNode, scratch, startNode } from '../support/command.js';
import { textOf } from '../support/odd.js';
import { startStrictModel } from '../support/strict-model.js';

// Settings that npm passes to its scripts would point the inner npm at this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_(local_)?prefix)/i.test(name)),
);
const run = (command, args, cwd) => promisify(execFile)(command, args, { cwd, env });

async function tarball() {
  const folder = scratch();
  await run('npm', ['pack', '--pack-destination', folder], root);
  return join(folder, readdirSync(folder)[0]);
}

test('publint finds nothing', async () => {
  expect((await run('npx', ['publint', 'run', await tarball(), '--strict'], root)).stdout).toContain('All good');
});

describe.each([
  ['a tarball', tarball],
  ['a git URL', () => `git+${pathToFileURL(root)}`],
])('installed from %s', (_, source) => {
  const cwd = scratch();
  const bin = join(cwd, 'node_modules/.bin/tooldock');
  beforeAll(async () => {
    writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
    await run('npm', ['install', '--engine-strict', await source()], cwd);
  });

  test('takes at most 80 MB, and runs no install script', () => {
    const files = readdirSync(join(cwd, 'node_modules'), { recursive: true });
    const bytes = files
      .map((path) => statSync(join(cwd, 'node_modules', path)))
      .reduce((sum, { size }) => sum + size, 0);
    console.log(`Installed size: ${(bytes / 1e6).toFixed(1)} MB`);
    expect(bytes).toBeLessThan(80e6);
    expect(readFileSync(join(cwd, 'package-lock.json'), 'utf8')).not.toContain('hasInstallScript');
  });

  test.each(['deepseek', 'anthropic'])('ask, with %s', async (provider) => {
    const call = { name: 'query_user', arguments: { userId: '002' } };
    const model = await startStrictModel(({ round, results }) => (round === 1 ? { calls: [call] } : results[0].text), {
      provider,
    });
    const { stdout } = await runNode([bin, 'ask', 'Who is 002?'], { cwd, env: model.env });
    await model.close();
    expect(stdout).toContain('Bob');
  });

  test('serve', async () => {
    await using client = await connect({ command: bin, args: ['serve', 'calculator'], cwd });
    expect(await textOf(client, 'add', { a: 0.1, b: 0.2 })).toBe('0.3');
  });

  test('ui', async () => {
    const { child, output, done } = startNode([bin, 'ui', '--no-open', '--port', '0'], { cwd });
    const address = () => /http:\/\/\S+/.exec(output.stdout + output.stderr)?.[0];
    await expect.poll(address).toBeDefined();
    const page = await (await fetch(address())).text();
    const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], address()));
    expect([script.status, (await script.text()).length > 10_000]).toEqual([200, true]);
    child.kill();
    await done;
  });

  test('the library runs, and its types infer and check', async () => {
    const program = `
      import { connect } from 'tooldock';
      import { McpServer } from 'tooldock/server';
      import { z } from 'zod';
      const server = new McpServer({ name: 'sums', version: '1.0.0' });
      server.registerTool('add', { inputSchema: z.object({ a: z.number(), b: z.number() }) }, ({ a, b }) => a + b);
      // @ts-expect-error: the schema says that this is a number
      server.registerTool('bad', { inputSchema: { a: z.number() } }, ({ a }) => a.trim());
      const client = await connect(server);
      console.log(JSON.stringify((await client.callTool({ name: 'add', arguments: { a: 1, b: 2 } })).content));`;
    writeFileSync(join(cwd, 'program.ts'), program);
    const types = ['--types', 'node', '--typeRoots', join(root, 'node_modules/@types'), '--skipLibCheck'];
    await run(join(root, 'node_modules/.bin/tsc'), ['program.ts', '--strict', '--module', 'nodenext', ...types], cwd);
    expect((await runNode(['program.js'], { cwd })).stdout).toBe('[{"type":"text","text":"3"}]\n');
  });
});
