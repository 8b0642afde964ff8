import { connect } from 'tooldock';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { fixture, scratch, startNode } from '../support/command.js';
import { isRunning, odd, textOf } from '../support/odd.js';

/** A server that ignores signals and the end of its input, behind a shell that does not pass signals on. */
const wrapped = () => ({ command: 'sh', args: ['-c', '"$0" "$@"; true', process.execPath, ...odd('stubborn').args] });

describe.skipIf(process.platform === 'win32').concurrent('nothing is left', () => {
  test('after close', async () => {
    const client = await connect(wrapped());
    const pids = [await textOf(client, 'pid'), await textOf(client, 'child')];
    expect(pids.filter(isRunning)).toHaveLength(2);
    await client.close();
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test.for(['SIGKILL', 'SIGINT'])('after %s of the host', async (signal, { expect }) => {
    const host = startNode([fixture('host.mjs'), JSON.stringify(wrapped()), 'stay']);
    await expect.poll(() => host.output.stdout).toMatch(/\n/);
    const pids = host.output.stdout.trim().split(' ');
    expect(pids.filter(isRunning)).toHaveLength(2);
    host.child.kill(signal);
    await expect.poll(() => pids.filter(isRunning), { interval: 200 }).toEqual([]);
  });

  /** The server leads another session than the shell that started it. */
  const inOwnSession = () => ({ ...wrapped(), args: wrapped().args.with(1, 'setsid "$0" "$@"; true') });

  test.skipIf(process.platform !== 'linux')('of a descendant in its own session, after close', async ({ expect }) => {
    const client = await connect(inOwnSession());
    const pids = [await textOf(client, 'pid'), await textOf(client, 'child')];
    expect(pids.filter(isRunning)).toHaveLength(2);
    await client.close();
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test.skipIf(process.platform !== 'linux')('of one, after SIGKILL of the host', async ({ expect }) => {
    const host = startNode([fixture('host.mjs'), JSON.stringify(inOwnSession()), 'stay']);
    await expect.poll(() => host.output.stdout).toMatch(/\n/);
    const pids = host.output.stdout.trim().split(' ');
    expect(pids.filter(isRunning)).toHaveLength(2);
    host.child.kill('SIGKILL');
    await expect.poll(() => pids.filter(isRunning), { interval: 200 }).toEqual([]);
  });

  test('after a script that forgot close() ends by itself', async ({ expect }) => {
    const { status, stdout } = await startNode([fixture('host.mjs'), JSON.stringify(wrapped())]).done;
    expect([status, stdout]).toEqual([0, expect.stringMatching(/^\d+ \d+\n$/)]);
    await expect.poll(() => stdout.trim().split(' ').filter(isRunning), { interval: 200 }).toEqual([]);
  });

  test('after a crash that leaves a child holding the pipes', async ({ expect }) => {
    const client = await connect(odd());
    const child = await textOf(client, 'child');
    await expect(textOf(client, 'crash')).rejects.toThrow('exited with code 7');
    await expect.poll(() => isRunning(child), { interval: 200 }).toBe(false);
  });
});

describe('a failure says why', () => {
  test('exit code, stderr without secrets, and the likely fix', async () => {
    const error = await connect(odd('crash-at-start', { ODD_TOKEN: 'sk-very-secret' }), { name: 'odd' }).catch(
      (e) => e,
    );
    expect(error.code).toBe('start_failed');
    expect(error.message).toMatch(/^odd exited with code 3 while starting/);
    expect(error.message).toContain('cannot sign in with [secret]');
    expect(error.message).toContain('Likely fix: Set ODD_API_KEY');
  });

  test("a limit in the target counts, as a config's entry has it", () =>
    expect(connect({ ...odd('mute'), startTimeout: 50 })).rejects.toThrow('setting: startTimeout'));

  test('a variable that it was given is not said to be missing', () =>
    expect(connect(odd('crash-at-start', { ODD_API_KEY: 'wrong' }))).rejects.toThrow('Check the value of ODD_API_KEY'));

  test.each([
    [{ command: 'no-such-program', env: { PATH: '/nowhere' } }, '"no-such-program" was not found in /nowhere'],
    [{ command: 'npx -y server' }, 'its arguments in "args"'],
    [{ command: process.execPath, cwd: '/no/such/folder' }, 'its folder /no/such/folder does not exist'],
    [{ command: process.execPath, args: ['no-such-script.js'] }, 'Likely fix: Check the path of'],
    [{ command: process.execPath, args: ['-e', ''] }, 'Check that the command starts an MCP server'],
    [{ command: 'a\0b' }, 'could not start'],
  ])('%o', (target, message) => expect(connect(target)).rejects.toThrow(message));

  test('a call in flight at a crash has an unknown outcome, and a later one has not', async () => {
    const client = await connect(odd(), { name: 'odd' });
    const error = await textOf(client, 'crash').catch((e) => e);
    expect(error.outcomeUnknown).toBe(true);
    expect(error.message).toMatch(/outcome is unknown\. odd exited with code 7.*about to fall over/s);
    await expect(textOf(client, 'echo')).rejects.toMatchObject({ code: 'closed', outcomeUnknown: false });
  });

  test('writing to a server that just left harms nobody', async () => {
    const client = await connect(odd());
    await textOf(client, 'exit_after');
    const calls = Array.from({ length: 20 }, () => textOf(client, 'hang', { padding: 'x'.repeat(100_000) }));
    expect(new Set((await Promise.allSettled(calls)).map(({ reason }) => reason.code))).toEqual(new Set(['closed']));
  });
});

test("a server gets a minimal environment and what is declared, never the model's keys", async () => {
  vi.stubEnv('DEEPSEEK_API_KEY', 'sk-model');
  onTestFinished(() => vi.unstubAllEnvs());
  const environment = async (more) => {
    await using client = await connect({ ...odd('', { DECLARED: '是' }), cwd: scratch(), ...more });
    return JSON.parse(await textOf(client, 'env'));
  };
  const minimal = await environment({});
  expect(minimal).toMatchObject({ DECLARED: '是', HOME: process.env.HOME, PYTHONUTF8: '1', PYTHONUNBUFFERED: '1' });
  expect(minimal.PATH).toContain('/usr/local/bin');
  expect(minimal.DEEPSEEK_API_KEY).toBeUndefined();
  expect((await environment({ inheritEnv: true })).DEEPSEEK_API_KEY).toBe('sk-model');
});

test('a value that looks like a key is masked under any name, and a path is not', async () => {
  const script = 'console.error(process.env.K, process.env.DIR); process.exit(1)';
  const env = { K: 'sk-odd/secret+12345', DIR: '/srv/notes/2027-january' };
  await expect(connect({ command: process.execPath, args: ['-e', script], env })).rejects.toThrow(
    `[secret] ${env.DIR}`,
  );
});
