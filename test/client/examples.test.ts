import { expect, test } from 'vitest';
import { root, runNode } from '../support/command.js';

test.each([
  ['client.mjs', /^add, calculate → 1073741824\n$/],
  ['hub.mjs', /^users__query_user .*Bob/s],
])('examples/%s', async (name, output) => {
  expect(await runNode([`examples/${name}`], { cwd: root })).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(output),
  });
});
