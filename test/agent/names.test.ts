// The names by which a model can reach a tool.
import { expect, test } from 'vitest';
import { call, calling, run, serverOf, setUp } from './support.js';

const looking = (answer) => serverOf({ look: () => answer });

test.each([
  ['one server', {}],
  ['several', { other: serverOf({ listen: () => 'heard' }) }],
])('with %s, a tool answers to its name with or without its server', async (_, others) => {
  const script = calling(call('look'), call('eyes__look'), call('eyes.look'), call('other.look'));
  const { agent } = await setUp(script, { servers: { eyes: looking('seen'), ...others } });
  expect((await run(agent)).outcomes).toEqual(['ok', 'ok', 'ok', 'error']);
});

test("a function does not hide a server's tool of the same name", async () => {
  const { agent, mock } = await setUp(calling(call('look'), call('eyes__look')), {
    servers: { eyes: looking('server') },
    tools: { look: () => 'function' },
  });
  expect((await run(agent)).text).toBe('function|server');
  expect(mock.requests[0].tools.map(({ name }) => name)).toEqual(['eyes__look', 'look']);
});

test('call_tool also reaches the tools that are offered beside it, with their approvals', async () => {
  const through = (name) => call('call_tool', { name });
  const { agent } = await setUp(calling(through('look'), through('clock'), through('wipe')), {
    servers: { eyes: looking('seen') },
    tools: { clock: () => 'noon', wipe: { needsApproval: true, run: () => 'wiped' } },
    maxTools: 1,
  });
  expect((await run(agent)).outcomes).toEqual(['ok', 'ok', 'denied']);
});
