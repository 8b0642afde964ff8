import { expect, test } from 'vitest';
import { fixture, runNode } from '../support/command.js';

test("a connection that outlives many callers' subscriptions does not keep them", async () => {
  const { stdout, stderr } = await runNode(['--expose-gc', fixture('closed-subscription.mjs')]);
  // Of 50; the latest may still be within reach.
  expect({ stdout, stderr }).toEqual({ stdout: expect.stringMatching(/^[01]\n$/), stderr: '' });
});
