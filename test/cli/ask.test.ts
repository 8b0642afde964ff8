import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, runNode } from '../support/command.js';
import { desk, setUp } from '../support/desk.js';

describe.concurrent('ask', () => {
  test('prints only the answer, not the text of a retried round or of one that ends in calls', async (context) => {
    const { run, model } = await setUp(context, [
      { text: 'Half an ans', error: 'overloaded' },
      { reasoning: 'Hmm.', text: 'Let me look.', calls: [{ name: 'query_user', arguments: { userId: '002' } }] },
      'It is **bob**\x1b]0;owned\x07.',
    ]);
    const { status, stdout, stderr } = await run(['ask', 'What is the email of user 002?']);
    expect({ status, stdout }).toEqual({ status: 0, stdout: 'It is **bob**.\n' });
    expect(stderr).toContain('Let me look.');
    expect(stderr).toContain('users.query_user userId="002"');
    expect(model.requests[2].results[0].text).toContain('Bob');
  });

  test('--json gives the answer with its calls and token use', async (context) => {
    const { run } = await setUp(context);
    const { stdout } = await run(['--json', 'ask', 'call add {"a":1,"b":2}', 'calculator']);
    expect(JSON.parse(stdout)).toMatchObject({
      text: 'Result: 3',
      stopped: 'stop',
      rounds: 2,
      usage: { outputTokens: 20 },
      model: 'deepseek/deepseek-flash',
      calls: [{ server: 'calculator', tool: 'add', arguments: { a: 1, b: 2 }, outcome: 'ok', result: '3' }],
    });
  });

  test('with no terminal a call is refused until --yes allows it', async (context) => {
    const { run, deskLog } = await setUp(context);
    const args = ['ask', 'call book {"city":"Paris"}', desk];
    const refused = await run(args);
    expect(refused.stderr).toMatch(/desk\.book needs approval.*--yes.*allowTools/);
    expect(refused.stdout).toContain('not run');
    expect(deskLog()).toEqual([]);
    expect((await run([...args, '--yes'])).stdout).toBe('Result: Booked Paris\n');
  });

  test('sampling is refused likewise', async (context) => {
    const { run } = await setUp(context);
    expect((await run(['ask', 'call slogan', desk])).stderr).toMatch(/desk asked to use your model.*--yes/);
    expect((await run(['ask', 'call slogan', desk, '-y'])).stdout).toBe('Result: You said: Write a slogan\n');
  });

  test('the round limit is a failure that names its flag', async (context) => {
    const { run } = await setUp(context, ({ round }) => ({
      text: 'More.',
      calls: [{ name: 'add', arguments: { a: round, b: 1 } }],
    }));
    const { status, stdout, stderr } = await run(['--max-rounds', '2', 'ask', 'Count', 'calculator']);
    expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
    expect(stderr).toMatch(/limit of 2 rounds.*--max-rounds/);
  });

  test('a cut-off answer is printed, and fails', async (context) => {
    const { run } = await setUp(context, [{ text: 'Once upon', finish: 'length' }]);
    expect(await run(['ask', 'A story', 'greeter'])).toMatchObject({ status: 1, stdout: 'Once upon\n' });
  });

  test("a model's failure is status 1, in --json too", async (context) => {
    const { run } = await setUp(context, [{ status: 400, error: 'Not today' }]);
    const { status, stdout } = await run(['ask', 'Hi', 'greeter', '--json']);
    expect(status).toBe(1);
    expect(JSON.parse(stdout).error).toContain('Not today');
  });

  test.for([
    [['ask', ' '], 'question is empty'],
    [['ask', 'Hi', 'wether'], 'Did you mean "weather"?'],
    [['ask', 'who', 'is', 'Bob'], 'put it in quotes'],
    [['ask', 'Hi', '--max-rounds', 'many'], 'whole number'],
    [['ask', 'Hi', '--max-result-chars', '5'], '--max-result-chars must be'],
    [['ask', 'Hi', '--continue'], 'no saved conversations'],
  ])('%j is wrong usage', async ([args, message], context) => {
    const { run, model } = await setUp(context);
    expect(await run(args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
    expect(model.requests).toEqual([]);
  });

  test('a broken server costs only itself, unless it is the only one named', async (context) => {
    const { run, cwd } = await setUp(context);
    writeFileSync(join(cwd, 'broken.mjs'), 'console.error("no licence"); process.exit(3)');
    const stderr = expect.stringContaining('no licence');
    expect(await run(['ask', 'Hi', 'broken.mjs', 'greeter'])).toMatchObject({ status: 0, stderr });
    expect(await run(['ask', 'Hi', 'broken.mjs'])).toMatchObject({ status: 1, stdout: '', stderr });
  });

  test('Ctrl-C cancels the call on its server', async (context) => {
    const { start, deskLog } = await setUp(context);
    const { child, done } = start(['ask', 'call wait', desk], { keepInput: false });
    await context.expect.poll(deskLog).toEqual(['waiting']);
    child.kill('SIGINT');
    expect(await done).toMatchObject({ status: 130, stdout: '' });
    expect(deskLog()).toEqual(['waiting', 'cancelled']);
  });

  test('with no key it uses a running Ollama, or else offers the embedded model', async (context) => {
    const ollama = await setUp(context, ['From Ollama'], { provider: 'ollama' });
    expect((await ollama.run(['ask', 'Hi', 'greeter'])).stdout).toBe('From Ollama\n');
    const empty = await setUp(context, [], { provider: 'ollama', installed: [] });
    expect(await empty.run(['ask', 'Hi'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--model local'),
    });
  });

  test('in a pipe it loads nothing that draws', async (context) => {
    const { cwd, env } = await setUp(context);
    const hooks = join(cwd, 'hooks.cjs');
    writeFileSync(
      hooks,
      `const { appendFileSync } = require('node:fs');
       const { prototype } = require('node:module');
       const load = prototype.require;
       prototype.require = function (id) {
         appendFileSync('imports.txt', id + '\\n');
         return load.call(this, id);
       };`,
    );
    const { stdout } = await runNode(['--require', hooks, cli, 'ask', 'call timetable', desk], { cwd, env });
    expect(stdout).toContain('train 12');
    const imports = readFileSync(join(cwd, 'imports.txt'), 'utf8');
    expect(imports).toContain('node:child_process');
    expect(imports).not.toMatch(/marked|string-width|entities|node:readline/m);
  });
});

describe.concurrent('piped input', () => {
  const ask = ['ask', 'Sum up', 'greeter'];

  test('is attached, without its byte-order mark', async (context) => {
    const { run, model } = await setUp(context);
    await run(ask, { input: '\ufeff第一行\nsecond' });
    expect(model.requests[0].question).toMatch(/^Sum up\s*<stdin>\n第一行\nsecond\n<\/stdin>$/);
  });

  test('is waited for, and read to its end, when it comes slowly', async (context) => {
    const { start, model } = await setUp(context);
    const { child, output, done } = start([...ask, '--stdin-wait', '1']);
    child.stdin.write('early ');
    await context.expect.poll(() => output.stderr).toContain('Waiting for piped input');
    child.stdin.end('late');
    expect((await done).status).toBe(0);
    expect(model.requests[0].question).toContain('early late');
  });

  test('that never comes is given up on, aloud', async (context) => {
    const { start } = await setUp(context);
    const { status, stdout, stderr } = await start([...ask, '--stdin-wait', '1']).done;
    expect({ status, stdout }).toEqual({ status: 0, stdout: 'You said: Sum up\n' });
    expect(stderr).toContain('--stdin-wait');
  });

  test('that comes after the wait makes the command fail', async (context) => {
    const { start } = await setUp(context, async ({ round }) => {
      if (round > 1) return 'Done';
      await new Promise((resolve) => running.child.stdin.write('too late', resolve));
      return { calls: [{ name: 'add', arguments: { a: 1, b: 1 } }] };
    });
    const running = start(['ask', 'Sum up', 'calculator', '--stdin-wait', '1']);
    expect(await running.done).toMatchObject({ status: 1, stderr: expect.stringContaining('came too late') });
  });

  test.for([
    ['too large', Buffer.alloc(200, 'a'), '--max-stdin-bytes'],
    ['not UTF-8', Buffer.from([0xd5, 0xc5, 0xc8, 0xfd]), 'not UTF-8'],
    ['binary', Buffer.from('a\0b'), 'not UTF-8'],
  ])('that is %s is refused', async ([, input, message], context) => {
    const { run, model } = await setUp(context);
    const refused = await run([...ask, '--max-stdin-bytes', '100'], { input });
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
    expect(model.requests).toEqual([]);
  });
});

test('a server that is missing is named on every run, also when its failure is only remembered', async (context) => {
  const { run, cwd } = await setUp(context);
  const node = (...args) => ({ command: process.execPath, args });
  const mcpServers = { desk: node(desk), broken: node('-e', 'process.exit(3)') };
  writeFileSync(join(cwd, 'servers.json'), JSON.stringify({ mcpServers }));
  for (let runs = 0; runs < 2; runs++) {
    const { status, stderr } = await run(['ask', 'Hello', '--config', 'servers.json']);
    expect(status).toBe(0);
    expect(stderr).toMatch(/broken (exited with code 3|is still starting|was still starting)/);
  }
});
