import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root, runNode } from '../support/command.js';

test('a short fuzz run of the readers finds nothing', async () => {
  const run = await runNode([join(root, 'test/fuzz/run.mjs')]);
  expect(run).toMatchObject({ stderr: '', status: 0, stdout: expect.stringContaining('no crash or hang') });
});
