import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root, runCommand, runNode } from '../support/command.js';
import { mocked } from './helpers.js';

test.each(['compatible', 'openai', 'anthropic', 'gemini'])('the built command answers through %s', async (provider) => {
  const { mock } = await mocked(provider, ({ round, results }) =>
    round === 1
      ? { reasoning: 'Add', calls: [{ name: 'add', arguments: { a: 2, b: 40 } }] }
      : `It is ${results[0].text}`,
  );
  const { status, stdout } = await runCommand(['ask', 'What is 2 + 40?', 'calculator', ...mock.args], {
    env: mock.env,
  });
  expect([status, stdout, mock.refusals]).toEqual([0, expect.stringMatching(/^It is .*42/), []]);
});

test('the example runs', async () => {
  const { mock } = await mocked('qwen', ['你好']);
  const { stdout } = await runNode([join(root, 'examples/model.mjs')], { env: mock.env });
  expect(stdout).toBe('qwen/qwen3.7-plus: 你好\n');
});
