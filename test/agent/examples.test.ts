import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'rolldown';
import { expect, test } from 'vitest';
import { root, runNode, scratch } from '../support/command.js';
import { call, mockModel } from './support.js';

/** Compiles an example for Node 20, and runs it from the repository's root. */
async function runExample(name, env, ...args) {
  const file = join(scratch(), 'example.mjs');
  await build({
    input: join(root, 'examples', name),
    platform: 'node',
    external: ['tooldock'],
    transform: { target: 'node20' },
    output: { file, paths: { tooldock: pathToFileURL(join(root, 'dist/index.js')).href } },
  });
  const { status, stdout, stderr } = await runNode([file, ...args], { cwd: root, env });
  expect(status, stderr).toBe(0);
  return stdout;
}

test('the five-line agent uses two servers', async () => {
  const { mock } = await mockModel(({ round, results }) => {
    if (round === 1) return { calls: [call('query_user', { userId: '002' })] };
    if (round === 3) return `It is ${results[0].text}`;
    return { calls: [call('calculate', { expression: `${/age\D+(\d+)/.exec(results[0].text)[1]}^2` })] };
  });
  const stdout = await runExample('agent.ts', mock.env);
  const age = /age\D+(\d+)/.exec(mock.requests[1].results[0].text)[1];
  expect(stdout).toContain(String(age ** 2));
});

test('functions, approval and a typed answer', async () => {
  const order = (count) => call('reorder', { item: 'tea', count });
  const rounds = [[call('list_stock')], [order(70), order(7)], [call('final_answer', { ordered: 7 })]];
  const { mock } = await mockModel(rounds.map((calls) => ({ calls })));
  expect(await runExample('agent-tools.ts', mock.env)).toBe('Ordered 7; 10 in stock.\n');
});

test('a conversation goes on in the next run', async () => {
  const { mock } = await mockModel(({ messages }) => `First you said: ${messages[0].text}`);
  const env = { ...mock.env, TOOLDOCK_HOME: scratch() };
  await runExample('agent-conversation.ts', env, 'Tea');
  expect(await runExample('agent-conversation.ts', env)).toBe('First you said: Tea\n');
});

test("a model of one's own", async () => {
  const first = await mockModel(() => ({ status: 503 }));
  const second = await mockModel(['Hello from the second'], { provider: 'qwen' });
  expect(await runExample('agent-model.ts', { ...first.mock.env, ...second.mock.env })).toBe('Hello from the second\n');
});
