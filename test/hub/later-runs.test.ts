import { appendFileSync, copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Hub } from 'tooldock';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { fixture, runCommand, scratch } from '../support/command.js';
import { linesOf, odd } from '../support/odd.js';
import { startStrictModel } from '../support/strict-model.js';

let home: string;
beforeEach(() => {
  home = scratch();
  vi.stubEnv('TOOLDOCK_HOME', home);
});
afterEach(() => vi.unstubAllEnvs());

async function toolsOf(server) {
  await using hub = new Hub({ server });
  await hub.ready();
  return hub.tools.map(({ name }) => name);
}

test('a damaged cache costs only a start', async () => {
  const tools = await toolsOf(odd());
  const path = join(home, 'cache/lists', readdirSync(join(home, 'cache/lists'))[0]);
  writeFileSync(path, readFileSync(path, 'utf8').replace('"tools":[', '"tools":[null,'));
  expect(await toolsOf(odd())).toEqual(tools);
});

test.skipIf(process.platform === 'win32')('a change to a script behind a shell drops the cached lists', async () => {
  const [script, STARTS] = [join(home, 'server.mjs'), join(home, 'starts')];
  copyFileSync(fixture('odd-server.mjs'), script);
  const server = { command: 'sh', args: ['-c', 'exec node server.mjs'], cwd: home, env: { STARTS } };
  await toolsOf(server);
  await toolsOf(server);
  expect(linesOf(STARTS)).toHaveLength(1);
  appendFileSync(script, '\n');
  await toolsOf(server);
  expect(linesOf(STARTS)).toHaveLength(2);
});

test('the user is told of a server that is left out for an earlier failure', async () => {
  writeFileSync(join(home, 'mcp.json'), JSON.stringify({ mcpServers: { good: odd(), bad: odd('crash-at-start') } }));
  await runCommand(['list']);
  const model = await startStrictModel(() => 'done');
  const { stderr } = await runCommand(['ask', 'hi'], { env: model.env });
  await model.close();
  expect(stderr).toContain('From an earlier run: bad exited with code 3');
});

test.each([0, 1, 2, 3, 4, 5])(
  'close() ends a start that is %i steps old',
  async (steps) => {
    const hub = new Hub({ mute: odd('mute') });
    const ready = hub.ready();
    for (let step = 0; step < steps; step++) await undefined;
    await hub.close();
    await ready;
    expect(hub.status()[0].state).toBe('idle');
  },
  10_000,
);

test('closing does not report a server that was only slow as failed', async () => {
  const errors = [];
  const onEvent = ({ status }) => status?.error && errors.push(status.error);
  const hub = new Hub({ good: odd(), slow: odd('mute') }, { patience: 1, onEvent });
  await hub.ready();
  await hub.close();
  expect(errors).toEqual([]);
});
