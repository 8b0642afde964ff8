import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../support/command.js';
import { place, tooldock, write } from './support.js';

const calculator = join(root, 'dist/servers/calculator.js');

test('a server added as a file answers, within its filter', async () => {
  await tooldock('add', 'sums', calculator, '--exclude', 'calculate');
  expect(await tooldock('call', 'sums', 'add', 'a=2', 'b=3')).toMatchObject({ status: 0, stdout: '5\n' });
  expect((await tooldock('call', 'sums', 'calculate', 'expression=1')).status).toBe(2);
});

test("a project's server starts only once it is trusted", async () => {
  const mark = join(place.project, 'started');
  const marker = write('mark.cjs', `require('node:fs').writeFileSync(${JSON.stringify(mark)}, '');`);
  write('.mcp.json', { mcpServers: { sums: { command: process.execPath, args: ['-r', marker, calculator] } } });
  const call = () => tooldock('call', 'sums', 'add', 'a=2', 'b=3', '--yes');
  expect(await call()).toMatchObject({ status: 2, stderr: expect.stringContaining('tooldock trust') });
  expect((await tooldock('list')).stderr).toContain('tooldock trust');
  await tooldock('trust');
  expect(existsSync(mark)).toBe(false);
  expect([(await call()).stdout, existsSync(mark)]).toEqual(['5\n', true]);
});
