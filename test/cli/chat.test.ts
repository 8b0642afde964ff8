import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { desk, setUp } from '../support/desk.js';

const lines = (...said) => ({ input: said.join('\r\n') });
const texts = (request) => request.messages.map(({ text }) => text);

describe.concurrent('a piped chat', () => {
  test('is the default command, and answers line by line until /exit', async (context) => {
    const { run, model } = await setUp(context);
    const { status, stdout } = await run(
      [desk],
      lines('\ufeff你好', '', '/etc/hosts is what?', '/clear\ranew', '/exit', 'never'),
    );
    expect({ status, stdout }).toEqual({
      status: 0,
      stdout: 'You said: 你好\nYou said: /etc/hosts is what?\nYou said: anew\n',
    });
    expect(model.requests.map(({ messages }) => messages.length)).toEqual([1, 3, 1]);
  });

  test('lists what the servers offer, with no escape sequence', async (context) => {
    const { run, model } = await setUp(context);
    const { stdout } = await run(['chat', desk], lines('/tools', '/servers', '/prompts', '/resources', '/help'));
    for (const expected of [
      'Book a trip.',
      '8 tools, 1 prompt',
      '/plan(city, days?)',
      '@guide://city/{name}',
      '/reload',
    ]) {
      expect(stdout).toContain(expected);
    }
    expect(stdout).not.toContain('\x1b');
    expect(model.requests).toEqual([]);
  });

  test('runs prompts, with named or bare values', async (context) => {
    const { run } = await setUp(context);
    const { stdout, stderr } = await run([desk], lines('/plan days=3 "New York"', '/desk:plan 北京', '/plan'));
    expect(stdout).toBe('You said: Plan 3 days in New York\nYou said: Plan 2 days in 北京\n');
    expect(stderr).toContain('needs city=');
  });

  test('attaches the resources that a question mentions, and nothing else', async (context) => {
    const { run, model } = await setUp(context);
    const other = 'Mail bob@desk:8 about @click:close';
    const { stderr } = await run(
      [desk],
      lines('总结@desk://rules的内容, and @guide://city/Porto.', other, '@desk://rulesbook'),
    );
    expect(model.requests[0].question).toMatch(/No pets on board.*All about Porto\n/s);
    expect(model.requests.slice(1).map(({ question }) => question)).toEqual([other]);
    expect(stderr).toContain('desk://rulesbook');
  });

  test('goes on after a failure, and ends with status 1', async (context) => {
    const { run } = await setUp(context, [{ status: 400, error: 'Not today' }, 'Better']);
    const { status, stdout, stderr } = await run(['greeter'], lines('/tols', 'one', '/model nosuch/model', 'two'));
    expect({ status, stdout }).toEqual({ status: 1, stdout: 'Better\n' });
    expect(stderr).toMatch(/Did you mean "\/tools"\?.*Not today.*names no provider/s);
  });

  test('/model carries the conversation to another provider', async (context) => {
    const first = await setUp(context);
    const second = await setUp(context, ['From Qwen'], { provider: 'qwen' });
    const env = { ...second.env, ...first.env };
    const { stdout } = await first.run(['greeter', '--json'], { env, ...lines('one', '/model qwen', 'two') });
    const answers = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(answers.map(({ model }) => model)).toEqual([first.model.model, second.model.model]);
    expect(texts(second.model.requests[0])).toEqual(['one', 'You said: one', 'two']);
  });

  test('/reload takes up a changed config and a changed server', async (context) => {
    const { start, cwd } = await setUp(context);
    const entry = { command: process.execPath, args: [desk] };
    const configure = (mcpServers) => writeFileSync(join(cwd, 'mcp.json'), JSON.stringify({ mcpServers }));
    configure({ one: entry });
    const { child, output, done } = start(['--config', 'mcp.json']);
    child.stdin.write('/tools\n');
    await context.expect.poll(() => output.stdout).toContain('Book a trip.');
    configure({ one: entry, two: entry });
    writeFileSync(join(cwd, 'book.txt'), 'Book a boat.');
    child.stdin.end('/reload\n/tools\n');
    expect((await done).stdout.match(/Book a boat/g)).toHaveLength(2);
  });

  test.for([
    ['waits for a line', 'Hi\n', 'You said: Hi'],
    ['waits for a call', 'call wait\n', 'desk.wait'],
  ])('Ctrl-C ends it while it %s', async ([, input, shown], context) => {
    const { start } = await setUp(context);
    const { child, output, done } = start([desk]);
    child.stdin.write(input);
    await context.expect.poll(() => output.stdout + output.stderr).toContain(shown);
    child.kill('SIGINT');
    expect((await done).status).toBe(130);
  });

  test('/exit ends it though the pipe stays open, and so does a line past the limit', async (context) => {
    const { start } = await setUp(context);
    const send = (input) => {
      const { child, done } = start(['greeter', '--max-stdin-bytes', '50']);
      child.stdin.write(input);
      return done;
    };
    expect((await send('/exit\n')).status).toBe(0);
    expect(await send('a'.repeat(51))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--max-stdin-bytes'),
    });
  });

  test('/export writes a new file, and replaces none', async (context) => {
    const { run, cwd } = await setUp(context);
    const { stderr } = await run(['greeter'], lines('one', '/export talk.md', 'two', '/export talk.md'));
    expect(stderr).toContain('already exists');
    expect(readFileSync(join(cwd, 'talk.md'), 'utf8')).toMatch(/You said: one\s*$/);
  });

  test.for([
    ['lsit', 'Did you mean "list"?'],
    ['wether', 'Did you mean "weather"?'],
    ['What is the time?', 'tooldock ask'],
  ])('"tooldock %s" gets a hint and runs nothing', async ([word, hint], context) => {
    const { run, model } = await setUp(context);
    expect(await run([word], lines('Hi'))).toMatchObject({ status: 2, stderr: expect.stringContaining(hint) });
    expect(model.requests).toEqual([]);
  });
});

describe.concurrent('saved conversations', () => {
  test('go on with --continue and --resume, in ask and chat', async (context) => {
    const { run, model } = await setUp(context);
    const { conversation } = JSON.parse((await run(['ask', 'one', 'greeter', '--json'])).stdout);
    await run(['ask', 'other', 'greeter']);
    await run(['greeter', '--resume', conversation], lines('two'));
    await run(['ask', 'unsaved', 'greeter', '--no-save']);
    await run(['--continue', 'ask', 'three', 'greeter']);
    expect(texts(model.requests.at(-1))).toEqual(['one', 'You said: one', 'two', 'You said: two', 'three']);
    expect(await run(['--resume'])).toMatchObject({ status: 2, stderr: expect.stringContaining('Give an id') });
  });

  test('are listed, exported and deleted', async (context) => {
    const { run } = await setUp(context);
    await run(['ask', '张三是谁', 'greeter']);
    const [{ id }] = JSON.parse((await run(['conversations', 'list', '--json'])).stdout);
    expect((await run(['conversations'])).stdout).toMatch(new RegExp(`^${id} .* 张三是谁\n$`));
    expect((await run(['conversations', 'export', id])).stdout).toContain('You said: 张三是谁');
    expect(JSON.parse((await run(['conversations', 'export', '--json'])).stdout).messages).toHaveLength(2);
    expect(await run(['conversations', 'delte', id])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('"delete"'),
    });
    expect((await run(['conversations', 'delete', id])).status).toBe(0);
    expect((await run(['conversations', '--json'])).stdout).toBe('[]\n');
  });
});

test('/export takes a path as a shell would: quoted, or under ~', async (context) => {
  const { run, cwd, env } = await setUp(context);
  await run([desk], { ...lines('Hello', '/export "~/my talk.md"'), env: { ...env, HOME: cwd, USERPROFILE: cwd } });
  expect(readFileSync(join(cwd, 'my talk.md'), 'utf8')).toContain('You said: Hello');
});
