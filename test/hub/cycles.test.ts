import { expect, test } from 'vitest';
import { fixture, runNode } from '../support/command.js';

test.skipIf(process.platform === 'win32')('cycles of start, call and kill leave nothing behind', async () => {
  const { stdout, stderr } = await runNode(['--expose-gc', fixture('cycles.mjs'), '40']);
  expect(stderr).toBe('');
  const { early, late } = JSON.parse(stdout);
  expect([late.processes, late.descriptors]).toEqual([0, early.descriptors]);
  expect(late.heap - early.heap).toBeLessThan(1_000_000);
});
