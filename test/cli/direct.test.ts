import { copyFileSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Hub } from 'tooldock';
import { describe, test } from 'vitest';
import { interruptibly } from '../../src/cli/direct/with-hub.js';
import { fixture, runCommand, scratch, startCommand } from '../support/command.js';
import { isRunning, linesOf, odd } from '../support/odd.js';

const run = (line, options) => runCommand(line.split(' '), options);
const quoted = ({ command, args }) => [command, ...args].map((word) => `"${word}"`).join(' ');

function configOf(servers) {
  const path = join(scratch(), 'servers.json');
  writeFileSync(path, JSON.stringify({ mcpServers: servers }));
  return path;
}

function typedServer() {
  const TOOLS = join(scratch(), 'tools.json');
  const properties = {
    id: { type: 'string' },
    count: { type: 'integer' },
    on: { type: 'boolean' },
    sizes: { type: 'array', items: { type: 'number' } },
    tags: { type: 'array', items: { type: 'string' } },
    filter: { type: 'object' },
  };
  writeFileSync(TOOLS, JSON.stringify({ tools: [{ name: 'raw', inputSchema: { type: 'object', properties } }] }));
  return configOf({ typed: odd('', { TOOLS }) });
}

describe.concurrent('call', () => {
  test("prints the result's text, and keeps a string a string", async ({ expect }) => {
    expect(await run('call calculator add a=0.1 b=0.2')).toMatchObject({ status: 0, stdout: '0.3\n', stderr: '' });
    expect((await run('call users query_user userId=002')).stdout).toContain('Bob');
  });

  test('types values by the schema', async ({ expect }) => {
    const pairs = 'id=007 count=9007199254740993 on=true sizes=1 sizes=2.5 tags=a=b filter={"x":1}';
    const { stdout } = await run(`--config ${typedServer()} call typed raw ${pairs} --args {"id":"x","more":null}`);
    expect(stdout).toContain(
      '{"id":"007","more":null,"count":9007199254740993,"on":true,"sizes":[1,2.5],"tags":["a=b"],"filter":{"x":1}}',
    );
  });

  test('refuses a boolean that a careless server would read as true', async ({ expect }) => {
    const { status, stderr } = await run(`--config ${typedServer()} call typed raw on=no`);
    expect([status, stderr]).toEqual([2, expect.stringContaining('"on" takes true or false')]);
  });

  test('takes arguments from stdin, a file as the server, and --json anywhere', async ({ expect }) => {
    const cwd = scratch();
    copyFileSync(fixture('odd-server.mjs'), join(cwd, 'my server.mjs'));
    const input = '\ufeff{"message":"你好"}\r\n';
    const { stdout } = await runCommand(['--json', 'call', 'my server.mjs', 'echo', '--args', '-'], { cwd, input });
    expect(JSON.parse(stdout)).toEqual({ content: [{ type: 'text', text: '你好' }] });
  });

  test('takes a command line with --stdio', async ({ expect }) => {
    expect((await runCommand(['call', '--stdio', quoted(odd()), 'echo', 'message=hi'])).stdout).toBe('hi\n');
  });

  test('a tool error and a crash exit with 1, and print nothing on stdout', async ({ expect }) => {
    expect(await run('call users query_user userId=9')).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('001'),
    });
    const crash = await runCommand(['call', fixture('odd-server.mjs'), 'crash']);
    expect([crash.status, crash.stdout]).toEqual([1, '']);
    expect(crash.stderr).toMatch(/outcome is unknown.*code 7.*about to fall over/s);
  });

  test.for([
    ['call calculater add a=1 b=2', 'Did you mean "calculator"?'],
    ['call calculator ad a=1 b=2', 'Did you mean "add"?'],
    ['call users query_user userid=1', 'Did you mean "userId"?'],
    ['call calculator add 1 2', '"1" is not key=value'],
    ['call calculator add a=1 a=2', '"a" is given 2 times'],
    ['call calculator add --args [1]', 'must be a JSON object'],
    ['call calculator', 'Usage: tooldock call SERVER TOOL'],
    ['call missing.py add', 'There is no file'],
    ['call calculator add --nonsense', 'unknown option'],
    ['prompt greeter greet', 'needs name='],
  ])('"%s" is wrong usage', async ([line, message], { expect }) => {
    const { status, stdout, stderr } = await run(line);
    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toContain(message);
  });

  test('a word that is a program is not run', async ({ expect }) => {
    const cwd = scratch();
    const { status, stderr } = await runCommand(['list', 'touch ran'], { cwd });
    expect([status, existsSync(join(cwd, 'ran'))]).toEqual([2, false]);
    expect(stderr).toContain('--stdio');
  });

  test('Ctrl-C cancels the call, ends the server and exits with 130', async ({ expect }) => {
    const [STARTS, HEARD] = ['starts', 'heard'].map((name) => join(scratch(), name));
    const { child, done } = startCommand([
      'call',
      'odd',
      'hang',
      '--config',
      configOf({ odd: odd('', { STARTS, HEARD }) }),
    ]);
    await expect.poll(() => linesOf(HEARD)).toContain('tools/call');
    child.kill('SIGINT');
    expect((await done).status).toBe(130);
    expect(linesOf(HEARD)).toContain('notifications/cancelled');
    expect(linesOf(STARTS).filter(isRunning)).toEqual([]);
  });
});

test('Ctrl-C stays handled during the clean-up, so that no library ends the process for it', async ({ expect }) => {
  const before = process.listenerCount('SIGINT');
  await interruptibly(new Hub({}), async (signal) => {
    process.rawListeners('SIGINT').at(-1)('SIGINT');
    expect([signal.aborted, process.listenerCount('SIGINT')]).toEqual([true, before + 1]);
  });
  expect(process.listenerCount('SIGINT')).toBe(before);
});

describe.concurrent('list, read, prompt and search', () => {
  test('with no config, the servers are the bundled ones', async ({ expect }) => {
    const { servers } = JSON.parse((await run('list --json')).stdout);
    expect(servers.map(({ name }) => name).sort()).toEqual(['calculator', 'crm', 'greeter', 'users', 'weather']);
    expect((await run('list greeter users')).stdout).toMatch(
      /greeting:\/\/\{name\}.*greet\(name, language\?\).*docs:\/\/guide/s,
    );
  });

  test('list shows the good servers, says why the others failed, and exits with 1', async ({ expect }) => {
    const { status, stdout, stderr } = await run(
      `list --config ${configOf({ good: odd(), bad: odd('crash-at-start') })}`,
    );
    expect(status).toBe(1);
    expect(stdout).toMatch(/good .*echo\(\).*bad {2}\(failed\)/s);
    expect(stderr).toContain('bad exited with code 3');
  });

  test('escape sequences in a description or on stderr stay out of the terminal', async ({ expect }) => {
    const TOOLS = join(scratch(), 'tools.json');
    writeFileSync(TOOLS, JSON.stringify({ tools: [{ name: 'a\x1b[2J', description: '\x1b]0;title\x07\x9b31mred' }] }));
    const config = configOf({ odd: odd('', { TOOLS }) });
    for (const flags of ['', ' --json']) {
      const { stdout, stderr } = await run(`list --config ${config}${flags}`);
      expect(stdout).toContain('red');
      expect([...'\x1b\x07\x9b'].filter((control) => (stdout + stderr).includes(control))).toEqual([]);
    }
  });

  test('read and prompt', async ({ expect }) => {
    expect((await run('read greeter greeting://小龙')).stdout).toBe('Hello, 小龙!\n');
    expect((await run('prompt greeter greet name=小龙 language=zh')).stdout).toBe('你好，小龙！\n');
    expect(await run('read users docs://nothing')).toMatchObject({ status: 1, stdout: '' });
  });

  test('search', async ({ expect }) => {
    const { tools } = JSON.parse((await run('search weather forecast for Paris --limit 1 --json')).stdout);
    expect(tools).toMatchObject([{ server: 'weather', name: 'get_forecast' }]);
  });
});
