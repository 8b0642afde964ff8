import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { splitCommandLine } from '../../src/config/index.js';
import { root, runCommand } from '../support/command.js';

const lines = ['README.md', 'README.zh-CN.md', 'docs/commands.md'].flatMap((page) =>
  [
    ...readFileSync(join(root, page), 'utf8').matchAll(
      /^(?:tooldock|npm start --) ((?:list|call|read|prompt|search) [^#\n]*)/gm,
    ),
  ].map(([, line]) => line.trim()),
);

test.concurrent.for([...new Set(lines)])('the manual\'s "%s" works', async (line, { expect }) => {
  expect(await runCommand(splitCommandLine(line))).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/\S/),
    stderr: '',
  });
});
