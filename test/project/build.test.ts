import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root, runNode } from '../support/command.js';

test('the command takes no default export from an ES module that it requires', async () => {
  const chunks = readdirSync(join(root, 'dist')).filter((file) => file.endsWith('.cjs'));
  const wrapped = chunks.flatMap((file) => {
    const code = readFileSync(join(root, 'dist', file), 'utf8');
    const required = [...code.matchAll(/^\w+ (\w+) = require\("([^.][^"]*)"\)/gm)];
    return required.filter(([, variable]) => code.includes(`${variable}.default`)).map(([, , name]) => name);
  });
  expect(wrapped).toContain('libsql');
  const script = `console.log(${JSON.stringify(wrapped)}.filter((name) => require('util').types.isModuleNamespaceObject(require(name))))`;
  expect((await runNode(['-e', script], { cwd: root })).stdout).toBe('[]\n');
});
