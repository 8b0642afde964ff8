import { appendFileSync, copyFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Hub, UsageError } from 'tooldock';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { fixture, scratch } from '../support/command.js';
import { isRunning, linesOf, odd, textOf } from '../support/odd.js';

let folder;
const file = (name) => join(folder, name);
const starts = (name = 'starts') => linesOf(file(name)).length;
const counted = (faults = '', env = {}) => odd(faults, { STARTS: file('starts'), ...env });
const names = (hub) => hub.tools.map((tool) => tool.qualifiedName);

function listing(tools, { faults = '', ttlMs = undefined, name = 'tools.json' } = {}) {
  const full = tools.map((tool) => ({ inputSchema: { type: 'object' }, ...(tool.name ? tool : { name: tool }) }));
  writeFileSync(file(name), JSON.stringify({ tools: full, ttlMs }));
  return counted(faults, { TOOLS: file(name), HEARD: file('heard') });
}

async function open(servers, options = {}) {
  const events = [];
  const hub = new Hub(servers, { onEvent: (event) => events.push(event), ...options });
  onTestFinished(() => hub.close());
  await hub.ready();
  return Object.assign(hub, { events });
}
const runOnce = async (servers, options) => (await open(servers, options)).close();

beforeEach(() => {
  folder = scratch();
  vi.stubEnv('TOOLDOCK_HOME', folder);
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

describe('names', () => {
  test('one server keeps its own; several are qualified, and routed by lookup', async () => {
    expect(names(await open({ a: listing(['echo']) }))).toEqual(['echo']);
    const hub = await open({ a: listing(['pid', 'b__pid', 'echo']), a__b: listing(['pid'], { name: 'other.json' }) });
    expect(names(hub)).toEqual(['a__pid', 'a__b__pid', 'a__echo', 'a__b__pid_2']);
    expect(await textOf(hub, 'a__pid')).not.toBe(await textOf(hub, 'a__b__pid_2'));
    expect(await textOf(hub, 'echo', { message: 'plain' })).toBe('plain');
    expect(() => hub.findTool('pid')).toThrow('Several servers have a tool "pid": a__pid, a__b__pid_2');
    expect(() => hub.findTool('a__ecko')).toThrow('Did you mean "a__echo"?');
  });

  test('an excluded tool is neither listed nor callable', async () => {
    const hub = await open({ a: { ...odd(), includeTools: ['e*', 'pid'], excludeTools: ['*_after', 'e*v'] } });
    expect(names(hub)).toEqual(['echo', 'pid']);
    await expect(textOf(hub, 'env')).rejects.toBeInstanceOf(UsageError);
  });
});

describe('cached lists', () => {
  test('nothing starts before its first call', async () => {
    await runOnce({ a: counted() });
    const hub = await open({ a: counted() });
    expect(hub.status()[0]).toMatchObject({ state: 'idle', listed: true, description: { instructions: 'Be odd.' } });
    expect([names(hub).includes('echo'), starts()]).toEqual([true, 1]);
    const before = hub.tools;
    await Promise.all([textOf(hub, 'pid'), textOf(hub, 'pid')]);
    expect(starts()).toBe(2);
    expect(hub.tools).toBe(before);
  });

  test('are private, and keyed by config and credential', async () => {
    await runOnce({ a: counted('', { TOKEN: 'one' }) });
    await runOnce({ renamed: counted('', { TOKEN: 'one' }) });
    expect(starts()).toBe(1);
    await runOnce({ a: counted('', { TOKEN: 'two' }) });
    expect(starts()).toBe(2);
    for (const name of readdirSync(file('cache/lists')))
      expect(statSync(file(`cache/lists/${name}`)).mode & 0o77).toBe(0);
  });

  test("a change to the server's script, or a damaged copy, costs one start", async () => {
    copyFileSync(fixture('odd-server.mjs'), file('server.mjs'));
    const servers = { a: { ...counted(), args: ['server.mjs'], cwd: folder } };
    await runOnce(servers);
    appendFileSync(file('server.mjs'), '// edited');
    await runOnce(servers);
    await runOnce(servers);
    expect(starts()).toBe(2);
    writeFileSync(file(`cache/lists/${readdirSync(file('cache/lists'))[0]}`), '{"version":1,"li');
    expect(names(await open(servers))).toContain('echo');
  });

  test('the live definition replaces the cached one', async () => {
    await runOnce({ a: listing([{ name: 'echo', annotations: { readOnlyHint: true } }, 'pid']) });
    const hub = await open({ a: listing([{ name: 'echo', annotations: { readOnlyHint: false } }, 'env']) });
    expect(hub.findTool('echo').annotations.readOnlyHint).toBe(true);
    await expect(textOf(hub, 'pid')).rejects.toThrow('There is no tool "pid"');
    expect((await hub.liveTool('echo')).annotations.readOnlyHint).toBe(false);
  });

  test('a day-old copy is renewed in the background, and the server stopped again', async () => {
    await runOnce({ a: listing(['old']) });
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 25 * 3_600_000 });
    const hub = await open({ a: listing(['new']) });
    expect(names(hub)).toEqual(['old']);
    while (names(hub)[0] !== 'new' || hub.status()[0].state !== 'idle') await sleep(20);
    await hub.close();
    expect([names(await open({ a: listing(['new']) })), starts()]).toEqual([['new'], 2]);
  });

  test('a change notice refreshes them', async () => {
    const hub = await open({ a: listing(['announce'], { faults: 'announces' }) });
    listing(['announce', 'fresh']);
    await textOf(hub, 'announce');
    await expect.poll(() => names(hub)).toEqual(['announce', 'fresh']);
  });

  test.each([
    [0, ['new']],
    [600_000, ['old']],
  ])('once the server is reached, its ttlMs of %i rules', async (ttlMs, expected) => {
    const hub = await open({ a: listing(['old'], { ttlMs }) });
    listing(['new'], { ttlMs });
    await hub.ready();
    expect(names(hub)).toEqual(expected);
  });

  test.each(['ignores-probe', 'dies-of-probe'])('a server that %s meets the probe once', async (fault) => {
    const servers = { a: counted(fault, { HEARD: file('heard') }) };
    await runOnce(servers);
    await textOf(await open(servers), 'pid');
    expect(linesOf(file('heard')).filter((method) => method === 'server/discover')).toHaveLength(1);
  });
});

describe('waiting', () => {
  const gated = () => odd('', { GATE: file('gate'), STARTS: file('gated') });

  test('goes on without a slow server, and adds it when it arrives', async () => {
    const hub = await open({ quick: odd(), slow: gated() }, { patience: 50 });
    expect(hub.events).toContainEqual({ type: 'late', server: 'slow' });
    expect(names(hub)).not.toContain('slow__echo');
    writeFileSync(file('gate'), '');
    await expect.poll(() => names(hub)).toContain('slow__echo');
  });

  test.each([
    ['none is ready', () => [{ slow: gated() }, {}]],
    ['it was named', () => [{ quick: odd(), slow: gated() }, { waitFor: ['slow'] }]],
  ])('waits in full when %s', async (_, setUp) => {
    const [servers, options] = setUp();
    setTimeout(() => writeFileSync(file('gate'), ''), 700);
    const hub = await open(servers, { patience: 1, ...options });
    expect(hub.status().at(-1).listed).toBe(true);
  });

  test('starts a bounded number at a time', async () => {
    const servers = Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`s${n}`, odd('', { N: `${n}` })]));
    const hub = await open(servers, { maxParallelStarts: 2, patience: 60_000 });
    let starting = 0;
    const changes = hub.events.filter(({ type }) => type === 'status');
    expect(Math.max(...changes.map(({ status }) => (status.state === 'starting' ? ++starting : --starting)))).toBe(2);
  });

  test.each(['mute', 'crash-at-start'])('a server that is %s does not slow the next run', async (fault) => {
    const servers = { good: odd(), bad: counted(fault) };
    const first = await open(servers, { patience: fault === 'mute' ? 50 : 60_000 });
    await expect.poll(starts).toBeGreaterThan(0);
    await first.close();
    const before = starts();
    const hub = await open(servers, { patience: 600_000 });
    expect(hub.status()[1]).toMatchObject({ state: 'failed', error: expect.stringMatching(/^bad /) });
    expect(starts()).toBe(before);
  });

  test('a bad server costs only itself, unless it is required', async () => {
    const hub = await open({
      good: odd(),
      unset: { problem: 'TOKEN is not set.' },
      gone: { command: 'no-such-program' },
    });
    expect(hub.status().map(({ state }) => state)).toEqual(['running', 'failed', 'failed']);
    expect(hub.status()[1].error).toBe('unset cannot start: TOKEN is not set.');
    await expect(open({ good: odd(), gone: { command: 'no-such-program', required: true } })).rejects.toThrow(
      'not found',
    );
  });

  test('a list of prompts that hangs does not hold up a call', async () => {
    await using hub = new Hub({ a: odd('prompts-hang') });
    expect(await textOf(hub, 'echo', { message: 'through' })).toBe('through');
  });
});

describe('recovery', () => {
  test('a crashed server restarts on the next call, and the lost call is not replayed', async () => {
    const hub = await open({ a: counted('', { HEARD: file('heard') }) });
    const first = await textOf(hub, 'pid');
    await expect(textOf(hub, 'crash')).rejects.toMatchObject({ outcomeUnknown: true });
    expect(await textOf(hub, 'pid')).not.toBe(first);
    expect(linesOf(file('heard')).filter((method) => method === 'tools/call')).toHaveLength(3);
  });

  test('a server that keeps crashing is backed off', async () => {
    const hub = await open({ a: counted() });
    vi.useFakeTimers({ toFake: ['Date'] });
    let message = '';
    while (!message.includes('keeps failing')) message = (await textOf(hub, 'crash').catch((error) => error)).message;
    expect(message).toMatch(/tried again in 4 s.*exited with code 7/s);
    expect(starts()).toBe(6);
  });

  test('idle stopping is opt-in, and spares a call in flight', async () => {
    const hub = await open({ kept: odd(), idle: { ...odd('', { N: '2' }), idleTimeout: 100 } }, { patience: 60_000 });
    const [pid, slow] = await Promise.all([
      textOf(hub, 'idle__pid'),
      textOf(hub, 'idle__steps', { count: 2, pause: 200 }),
    ]);
    expect(slow).toBe('done');
    await expect.poll(() => isRunning(pid)).toBe(false);
    expect(hub.status().map(({ state }) => state)).toEqual(['running', 'idle']);
    expect(await textOf(hub, 'idle__pid')).not.toBe(pid);
  });

  test('an update keeps unchanged servers, and lets calls on the others finish', async () => {
    const hub = await open({ kept: odd(), gone: odd('', { N: '2' }) }, { patience: 60_000 });
    const [kept, gone] = [await textOf(hub, 'kept__pid'), await textOf(hub, 'gone__pid')];
    const slow = textOf(hub, 'gone__steps', { count: 3, pause: 100 });
    await hub.update({ kept: odd(), added: odd('', { N: '3' }) });
    expect([await slow, await textOf(hub, 'kept__pid')]).toEqual(['done', kept]);
    expect(new Set(hub.tools.map(({ server }) => server))).toEqual(new Set(['kept', 'added']));
    await expect.poll(() => isRunning(gone)).toBe(false);
  });

  test('close ends a server that is still starting', async () => {
    const hub = new Hub({ a: counted('mute stubborn') });
    const ready = hub.ready();
    await expect.poll(starts).toBe(1);
    await Promise.all([hub.close(), ready]);
    expect(linesOf(file('starts')).filter(isRunning)).toEqual([]);
  });
});
