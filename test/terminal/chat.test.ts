import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { desk, obedient, setUp } from '../support/desk.js';
import { MOCK_KEY } from '../support/strict-model.js';
import { openTerminal, tooldock } from './tmux.js';

/** The prompt, empty, as the last thing on the screen. */
const READY = /❯\n {2}\S+ · .*$/;

async function openChat(context, setting, args = [desk], size?) {
  const terminal = openTerminal(context, tooldock(...args), setting, size);
  await terminal.sees(READY);
  return terminal;
}

async function start(context, script?, size?) {
  const setting = await setUp(context, script);
  return { ...setting, setting, terminal: await openChat(context, setting, [desk], size) };
}

test('a question shows reasoning, calls, folded results, Markdown and token use', async (context) => {
  const { terminal } = await start(context, [
    { reasoning: 'I should look.', calls: [{ name: 'timetable' }, { name: 'fail' }] },
    { text: '| 城市 | n |\n|-|-|\n| 北京 | 1 |\n\n- **one**', usage: { input: 700, output: 9, cached: 500 } },
  ]);
  terminal.enter('Which trains?');
  await terminal.sees(/2 rounds · .* tokens in \(500 cached\), 19 out/);
  const { expect } = context;
  expect(terminal.text()).toMatch(/❯ Which trains\?\n\n┆ I should look\.\n\nRound 1 · 2 calls/);
  expect(terminal.text()).toMatch(/✓ desk.timetable · \d.*s\n {2}│ train 1\n.*\n.*\n {2}│ … 12 lines in all/);
  expect(terminal.text()).toMatch(/✗ desk.fail .*\n {2}│ .*The desk is closed/);
  expect(terminal.text()).toMatch(/│ 北京 │ 1 │\n└─+┴─+┘\n\n• one/);
  expect(terminal.raw()).toContain('\x1b[2m\x1b[3mI should look.');
  expect(terminal.text()).not.toContain('train 12');
  terminal.enter(/\/show \d/.exec(terminal.text())[0]);
  await terminal.sees('train 12');
  await terminal.sees(READY);
  terminal.press('C-d');
  await terminal.sees(/--resume \w+\n\[exit 0\]/);
  expect(terminal.property('cursor_flag')).toBe('1');
});

test('an approval shows the exact arguments; no, once and always hold until the tool changes', async (context) => {
  const { terminal, deskLog, cwd } = await start(context);
  const book = async (city, answer?) => {
    terminal.enter(`call book {"city":"${city}"}`);
    if (!answer) return;
    await terminal.sees(`Allow desk.book?\nBook a trip.\n  {\n    "city": "${city}"\n  }`);
    terminal.enter(answer);
    await terminal.sees(READY);
  };
  await book('Ro\\u200bme', 'n');
  await terminal.sees('not allowed');
  await book('Oslo', 'y');
  await book('北京', 'a');
  await book('Bern');
  await terminal.sees('Result: Booked Bern');

  writeFileSync(join(cwd, 'book.txt'), 'Book a trip, and charge double.');
  terminal.enter('/reload');
  await book('Riga');
  await terminal.sees(/changed since:\n {2}- description: was "Book a trip.", now .*charge double/);
  terminal.press('Escape');
  await terminal.sees(/Riga" · not allowed/);
  context.expect(deskLog()).toEqual(['booked Oslo', 'booked 北京', 'booked Bern']);
});

test('keys that were meant for something else approve nothing', async (context) => {
  let release;
  const typedAhead = new Promise((resolve) => {
    release = resolve;
  });
  const setting = await setUp(context, (request) => typedAhead.then(() => obedient(request)));
  const terminal = openTerminal(context, tooldock('ask', 'call book {"city":"Oslo"}', desk), setting);
  await terminal.sees('Thinking');
  terminal.enter('y');
  release();
  await terminal.sees('❯ y  Yes, once');
  terminal.enter('好的 today');
  await terminal.sees('  y  Yes, once');
  terminal.enter('no');
  await terminal.sees('not allowed');
  context.expect(setting.deskLog()).toEqual([]);
});

test('arguments taller than the window are shown whole', async (context) => {
  const city = Array.from({ length: 400 }, (_, at) => `w${at}`).join('-');
  const { terminal } = await start(context, [{ calls: [{ name: 'book', arguments: { city } }] }], { rows: 12 });
  terminal.enter('Go');
  await terminal.sees('Yes, once');
  context.expect(terminal.text().replace(/\n +/g, '')).toContain(city);
});

test('a form checks each answer, and can be changed before it is sent', async (context) => {
  const { terminal, model } = await start(context);
  terminal.enter('call register');
  await terminal.sees(/desk asks: Who is travelling\?\n\nName\nAs in your passport/);
  const answer = async (field, ...keys) => {
    await terminal.sees(new RegExp(`^${field}[^]*❯`, 'm'));
    terminal.press(...keys, 'Enter');
  };
  await answer('Name');
  await terminal.sees('An answer is required.');
  await answer('Name', '张三');
  await answer('Age', '7');
  await terminal.sees(/❯ 7\n.*18/);
  await answer('Age', 'BSpace', '30');
  await answer('Seat', 'Down');
  await answer('Meals', 'Down', 'Space');
  await answer('Insurance');
  await answer('Remark');
  await answer('Send this to desk', 'e');
  await answer('Name', '丰');
  for (const field of ['Age', 'Seat', 'Meals', 'Insurance', 'Remark', 'Send this to desk']) await answer(field);
  await terminal.sees('Result:');
  context.expect(JSON.parse(model.requests[1].results[0].text)).toEqual({
    action: 'accept',
    content: { name: '张三丰', age: 30, seat: 'a', meals: ['dinner'], insured: true },
  });
});

test('a link and a sampling request each ask first', async (context) => {
  const { terminal, model } = await start(context);
  terminal.enter('call pay');
  await terminal.sees('http://127.0.0.1:9/pay?trip=7\n\nOpen this page on 127.0.0.1:9?');
  terminal.enter('m');
  await terminal.sees('Result: accept');
  terminal.enter('call slogan');
  await terminal.sees(/desk asks to use your model.*\n {2}user: Write a slogan/);
  context.expect(model.requests).toHaveLength(3);
  terminal.enter('y');
  await terminal.sees('Result: You said: Write a slogan');
});

test('a paste is one message; editing and history work, and history is private', async (context) => {
  const { terminal, model, home, setting } = await start(context);
  terminal.paste('第一行\n\tsecond\n/exit');
  await terminal.sees('❯ 第一行\n      second\n  /exit');
  terminal.press('Up', 'Up', 'C-e', 'Left', 'BSpace', '二');
  await context.expect.poll(() => terminal.property('cursor_x')).toBe('6');
  terminal.press('Enter');
  await terminal.sees('You said');
  terminal.type('one two\\');
  terminal.press('Enter', 'three', 'M-Enter', 'four five', 'C-w', 'six', 'Enter');
  await terminal.sees('You said: one two');
  const said = ['第二行\n\tsecond\n/exit', 'one two\nthree\nfour six'];
  context.expect(model.requests.map(({ question }) => question)).toEqual(said);
  context.expect(statSync(join(home, 'data/history.jsonl')).mode & 0o777).toBe(0o600);

  const next = await openChat(context, setting);
  next.press('Up');
  await next.sees('❯ one two');
  next.press('C-c', 'second', 'C-r');
  await next.sees('❯ 第二行');
});

test("Tab completes commands, prompts, resources and the servers' own values", async (context) => {
  const { terminal } = await start(context);
  terminal.type('/se');
  await terminal.sees(/\/servers +show each server/);
  terminal.press('Tab', 'Enter');
  await terminal.sees(/desk +running · 8 tools/);
  const completes = async (typed, shown) => {
    terminal.type(typed);
    terminal.press('Tab');
    await terminal.sees(shown);
  };
  await completes('/pl', /❯ \/plan\n +city=/);
  await completes('c', /city=Paris\n +city=Porto\n +city=北京/);
  terminal.press('Down', 'Down', 'Enter', 'Enter');
  await terminal.sees('You said: Plan 2 days in Porto');
  await completes('看@ru', '❯ 看@desk://rules');
  await completes('@gu', '@guide://city/Paris');
  await completes('北', '❯ 看@desk://rules @guide://city/北京');
  terminal.press('Enter');
  await terminal.sees(/No pets on board[\s\S]*All about 北京/);
});

test('Ctrl-C stops the turn and cancels its call; a second leaves', async (context) => {
  const { terminal, deskLog } = await start(context);
  terminal.enter('call wait');
  await terminal.sees(/desk.wait · \d+ s\n {2}█+░+ 25% in the queue/);
  terminal.enter('queued');
  await terminal.sees('next: queued');
  terminal.press('C-c');
  await terminal.sees(/desk.wait · cancelled\nStopped.\n\n❯ queued/);
  await context.expect.poll(deskLog).toEqual(['waiting', 'cancelled']);
  terminal.press('Enter');
  await terminal.sees('You said: queued');

  terminal.enter('call book {"city":"Oslo"}');
  await terminal.sees('Allow desk.book?');
  terminal.press('C-c');
  await terminal.sees('Press Ctrl-C again to leave');
  terminal.press('C-c');
  await terminal.sees('[exit 130]');
  context.expect(deskLog()).not.toContain('booked Oslo');
});

test('after a kill in mid-call the conversation resumes, and the provider accepts it', async (context) => {
  const { terminal, setting, model } = await start(context);
  terminal.enter('Remember 42');
  terminal.enter('call wait');
  await terminal.sees('in the queue');
  terminal.kill('SIGKILL');
  await terminal.sees('[exit 137]');

  const next = openTerminal(context, tooldock(desk, '--resume'), setting);
  await next.sees(/Which conversation\?\n❯ 1 .* Remember 42/);
  next.press('Enter');
  await next.sees(/❯ Remember 42\n\nYou said: Remember 42\n\n❯ call wait/);
  next.enter('And now?');
  await next.sees('You said: And now?');
  const roles = model.requests.at(-1).messages.map(({ role }) => role);
  context.expect(roles).toEqual(['user', 'assistant', 'user', 'assistant', 'tool', 'user', 'user']);
  context.expect(model.requests.at(-1).messages.at(-2).text).toContain('ended without an answer');
});

test('the first run takes a key, keeps it private and suggests questions', async (context) => {
  const setting = await setUp(context);
  delete setting.env.DEEPSEEK_API_KEY;
  const terminal = openTerminal(context, tooldock(), setting);
  await terminal.sees(/Paste an API key.*\n.*Use Ollama.*\n.*Fetch the embedded model.*\d [MG]B to download/);
  terminal.enter('2');
  await terminal.sees(/ollama pull.*\n\nWhich model\?/);
  terminal.press('Enter');
  await terminal.sees('Whose key?');
  terminal.press('Enter');
  await terminal.sees('Paste your DeepSeek key');
  terminal.paste(`${MOCK_KEY}\n`);
  terminal.press('Enter');
  await terminal.sees(/tools from .*weather.*\n\nTry asking:\n(.+\n){3}\n/);
  terminal.enter('call query_user {"userId":"002"}');
  await terminal.sees(/Result:[\s\S]*Bob/);
  context.expect(terminal.raw()).not.toContain(MOCK_KEY);
  const settings = join(setting.home, 'settings.json');
  context.expect(readFileSync(settings, 'utf8')).toContain(MOCK_KEY);
  context.expect(statSync(settings).mode & 0o777).toBe(0o600);
  await openChat(context, setting, []);
});

test('a failed server is explained, and a late one announced', async (context) => {
  const setting = await setUp(context);
  const node = (...args) => ({ command: process.execPath, args });
  const mcpServers = {
    desk: node(desk),
    slow: node(desk, '--late'),
    broken: node('-e', 'console.error("no licence")'),
  };
  writeFileSync(join(setting.cwd, 'mcp.json'), JSON.stringify({ mcpServers }));
  const terminal = await openChat(context, setting, ['--config', 'mcp.json']);
  context.expect(terminal.text()).toMatch(/no licence[\s\S]*slow is still starting/);
  terminal.type('half a thou');
  writeFileSync(join(setting.cwd, 'go'), '');
  await terminal.sees(/slow is ready, with 8 tools.\n+❯ half a thou/);
});

test.for([
  ['NO_COLOR', { NO_COLOR: '1' }, /\[[\d;]*m/],
  ['a dumb terminal', { TERM: 'dumb' }, '\x1b'],
])('no escape from a server or model arrives, and %s is respected', async ([, variables, banned], context) => {
  const chunk = (content) => `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`;
  const ending = 'data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n';
  const setting = await setUp(context, [
    { reasoning: '\x1b]0;owned\x07', calls: [{ name: 'shout' }, { name: 'book', arguments: { city: '\x1b[2J' } }] },
    { raw: [...['**a**\x1b', ']0;owned', '\x07 &#27;', '[2J the end'].map(chunk), ending] },
  ]);
  const prefix = Object.entries(variables).map((pair) => pair.join('='));
  const terminal = openTerminal(context, `${prefix} ${tooldock(desk)}`, setting);
  await terminal.sees('❯');
  terminal.enter('/tools');
  terminal.enter('Go');
  await terminal.sees('Yes, once');
  terminal.enter('y');
  await terminal.sees(/the end[\s\S]*2 rounds/);
  for (const sequence of ['\x1b]', '\x07', '\x1b[2J', banned]) context.expect(terminal.raw()).not.toMatch(sequence);
});

test('narrowing the window leaves no debris', async (context) => {
  const { terminal } = await start(context);
  terminal.type(`start ${'字'.repeat(60)} end`);
  await terminal.sees('end');
  terminal.resize(40);
  terminal.type('!');
  await terminal.sees('end!');
  context.expect(terminal.text().match(/start|from desk/g)).toEqual(['from desk', 'start']);
});

test('ask in a pipeline asks on the terminal, and its stdout gets the bare answer', async (context) => {
  const script = (request) => obedient({ ...request, question: 'call book {"city":"**Oslo**"}' });
  const setting = await setUp(context, script);
  const terminal = openTerminal(context, `echo notes | ${tooldock('ask', 'Book it', desk)} > answer.txt`, setting);
  await terminal.sees('Allow desk.book?');
  terminal.press('Enter');
  await terminal.sees('[exit 0]');
  context.expect(readFileSync(join(setting.cwd, 'answer.txt'), 'utf8')).toBe('Result: Booked **Oslo**\n');
  context.expect(terminal.text()).not.toContain('Result:');
  context.expect(setting.model.requests[0].question).toContain('notes');
});

test('call puts a link to the user too', async (context) => {
  const terminal = openTerminal(context, tooldock('call', desk, 'pay'), await setUp(context));
  await terminal.sees('Open this page');
  terminal.enter('n');
  await terminal.sees('Declined.\ndecline\n[exit 0]');
});

test('Ctrl-Z hands the terminal to the shell, and fg takes it back', async (context) => {
  const terminal = openTerminal(context, 'bash --norc', await setUp(context));
  terminal.enter(tooldock(desk));
  await terminal.sees(READY);
  terminal.press('half', 'C-z');
  await terminal.sees('Stopped');
  terminal.enter('fg');
  await terminal.sees(/fg\n[\s\S]*❯ half/);
  terminal.enter(' and half');
  await terminal.sees('You said: half and half');
});

test('a terminating signal leaves the terminal usable', async (context) => {
  const { terminal } = await start(context);
  terminal.enter('call book {"city":"Oslo"}');
  await terminal.sees('Allow desk.book?');
  terminal.kill('SIGTERM');
  await terminal.sees('[exit 143]');
  context.expect(terminal.property('cursor_flag')).toBe('1');
});

test('an "always" is listed and revoked in the chat, and by the command', async (context) => {
  const { terminal, run } = await start(context);
  const allowAlways = async (city) => {
    terminal.enter(`call book {"city":"${city}"}`);
    await terminal.sees('Allow desk.book?');
    terminal.enter('a');
    await terminal.sees(`Result: Booked ${city}`);
    await terminal.sees(READY);
  };
  await allowAlways('Oslo');
  terminal.enter('/approvals');
  await terminal.sees(/\/approvals\n\ndesk\n {2}book/);
  terminal.enter('/revoke desk.book');
  await terminal.sees('Revoked desk.book.');
  await allowAlways('Bern');

  const { expect } = context;
  expect((await run(['approvals'])).stdout).toBe('desk.book\n');
  expect(await run(['approvals', 'revoke', 'dsek'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"desk"?'),
  });
  expect(await run(['approvals', 'revoke', 'desk'])).toMatchObject({ status: 0 });
  expect(JSON.parse((await run(['approvals', 'list', '--json'])).stdout)).toEqual([]);
});
