import { Agent, defineTool, sampleWith } from 'tooldock';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { call, calling, mockModel, PIXEL, run, serverOf, setUp } from './support.js';

describe('plain functions', () => {
  test('get arguments as their schema gives them back, and need no approval unless they say so', async () => {
    const tools = {
      greet: defineTool({
        inputSchema: { name: z.string().default('you'), times: z.number() },
        run: ({ name, times }) => name.repeat(times),
      }),
      wipe: defineTool({ needsApproval: true, run: () => 'wiped' }),
    };
    const { agent } = await setUp(calling(call('greet', { times: '2' }), call('wipe'), call('greet')), { tools });
    const { results, outcomes } = await run(agent);
    expect(outcomes).toEqual(['ok', 'denied', 'error']);
    expect(results[0].text).toBe('youyou');
  });

  test('refuse an integer that their number would round', async () => {
    const tools = { get: defineTool({ inputSchema: { id: z.number() }, run: ({ id }) => id }) };
    const { agent } = await setUp(calling(call('get', '{"id":9007199254740993}')), { tools });
    expect((await run(agent)).text).toContain('9007199254740993 is too large');
  });

  test('cannot change the history', async () => {
    const { agent } = await setUp(calling(call('take', { list: [1] })), { tools: { take: ({ list }) => list.pop() } });
    await agent.ask('Go');
    expect(agent.conversation.messages[1].toolCalls[0].arguments).toEqual({ list: [1] });
  });

  test('that cannot be used are refused at once', () => {
    expect(() => new Agent({ tools: { odd: { execute: () => 1 } } })).toThrow(/"odd" cannot be used.*"run"/);
  });
});

describe('hooks', () => {
  const inputSchema = { type: 'object', properties: { n: { type: 'integer' } } };
  const servers = () => ({ s: serverOf({ pay: { inputSchema, run: ({ n }) => `paid ${n}, card 4242` } }) });

  test('beforeCall can change, answer or deny a call, and what it changes is checked and approved', async () => {
    const decisions = [
      undefined,
      { arguments: { n: 10 } },
      { result: 'cached' },
      { deny: 'too much' },
      { arguments: { n: 'x' } },
    ];
    const approve = vi.fn(() => true);
    const beforeCall = (made) => decisions[made.arguments.n];
    const { agent } = await setUp(calling(...decisions.map((_, n) => call('pay', { n }))), {
      servers: servers(),
      approve,
      beforeCall,
    });
    const { outcomes, text } = await run(agent);
    expect(outcomes).toEqual(['ok', 'ok', 'ok', 'denied', 'error']);
    expect(text).toMatch(/^paid 0.*\|paid 10.*\|cached\|.*too much\|Error: Invalid arguments/);
    expect(approve.mock.calls.map(([request]) => request.call.arguments.n).sort()).toEqual([0, 10]);
  });

  test('afterCall can replace a result, and leaks none of it if it throws', async () => {
    function afterCall(made, { content }) {
      if (made.arguments.n === 2) throw new Error('The filter broke');
      return content[0].text.replace('4242', '****');
    }
    const script = calling(call('pay', { n: 1 }), call('pay', { n: 2 }));
    const { agent } = await setUp(script, { servers: servers(), approve: 'all', afterCall });
    expect((await run(agent)).text).toBe('paid 1, card ****|Error: The filter broke');
  });

  test('onModel sees each request and how it ended', async () => {
    const seen = [];
    const { agent } = await setUp(['Hi', { status: 400, error: 'No' }], {
      system: 'Be brief.',
      onModel: (exchange) => seen.push(exchange),
    });
    await agent.ask('One');
    await expect(agent.ask('Two')).rejects.toThrow('No');
    expect(seen).toMatchObject([
      { type: 'request', purpose: 'answer', request: { system: 'Be brief.', messages: [{ role: 'user' }] } },
      { type: 'reply', id: seen[0].id, message: { text: 'Hi' }, reason: 'stop' },
      { type: 'request', id: seen[0].id + 1 },
      { type: 'failure', id: seen[2].id, error: expect.stringContaining('No') },
    ]);
  });
});

describe('a typed answer', () => {
  const output = z.object({ city: z.string(), people: z.number() });
  const answer = (args) => ({ calls: [call('final_answer', args)] });

  test('is asked for until it fits, and the conversation goes on without it', async () => {
    const script = ['Paris, I think', answer({ city: 'Paris' }), answer({ city: 'Paris', people: '2' }), 'Welcome'];
    const { agent, mock } = await setUp(script);
    expect(await agent.ask('Where?', { output })).toMatchObject({
      output: { city: 'Paris', people: 2 },
      stopped: 'stop',
      rounds: 3,
    });
    expect((await agent.ask('Thanks')).output).toBeUndefined();
    expect(mock.requests.map(({ tools }) => tools.length)).toEqual([1, 1, 1, 0]);
  });

  test('need not be an object', async () => {
    const { agent } = await setUp([answer({ answer: ['1', 2] })]);
    expect((await agent.ask('Which?', { output: z.array(z.number()) })).output).toEqual([1, 2]);
  });

  test('is not taken beside a call whose result it cannot have seen', async () => {
    const early = { calls: [call('count'), call('final_answer', { city: 'Paris', people: 0 })] };
    const { agent } = await setUp([early, answer({ city: 'Paris', people: 5 })], { tools: { count: () => 5 } });
    expect((await agent.ask('How many?', { output })).output.people).toBe(5);
  });

  test('that never comes is an error', async () => {
    const { agent } = await setUp(() => 'Prose');
    await expect(agent.ask('Where?', { output })).rejects.toThrow('would not give its answer');
  });
});

describe('input', () => {
  test('may hold images, or be the messages of a prompt', async () => {
    const { agent, mock } = await setUp(['One', 'Two']);
    await agent.ask([{ role: 'assistant', text: 'I can help.', toolCalls: [] }]);
    await agent.ask([
      { type: 'text', text: 'What is it?' },
      { type: 'image', data: PIXEL, mimeType: 'image/png' },
    ]);
    expect(mock.requests[0].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'user']);
    expect(mock.requests[1].messages.at(-1).images).toEqual([PIXEL]);
  });

  test.each([[' \n'], [[]]])('%j is refused', async (input) => {
    await expect((await setUp([])).agent.ask(input)).rejects.toThrow('The question is empty');
  });
});

test('the model can change mid-conversation, by name too', async () => {
  const { agent } = await setUp(calling(call('now')), { tools: { now: () => 'noon' } });
  await agent.ask('When?');
  const { mock } = await mockModel(['Still noon'], { provider: 'qwen' });
  for (const [name, value] of Object.entries(mock.env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  agent.model = 'nobody/nothing';
  await expect(agent.ask('And now?')).rejects.toMatchObject({ name: 'UsageError' });
  agent.model = mock.model;
  expect((await agent.ask('And now?')).text).toBe('Still noon');
  expect(mock.requests[0].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'assistant', 'user']);
});

test('`await using` stops the servers', async () => {
  const { model } = await mockModel(calling(call('look')));
  let hub;
  {
    await using agent = new Agent({ model, servers: { s: serverOf({ look: () => 1 }) } });
    await agent.ask('Go');
    hub = agent.hub;
    expect(hub.status()[0].state).toBe('running');
  }
  expect(hub.status()[0].state).toBe('idle');
});

describe("servers' questions", () => {
  const text = (value) => ({ type: 'text', text: value });

  test('a form goes to onElicit', async () => {
    const ask = async (_args, { elicit }) =>
      (await elicit({ message: 'Who?', requestedSchema: { name: z.string() } })).content.name;
    const onElicit = (_request, { server }) => ({ action: 'accept', content: { name: `a user of ${server}` } });
    const { agent } = await setUp(calling(call('ask')), { servers: { s: serverOf({ ask }) }, onElicit });
    expect((await run(agent)).text).toBe('a user of s');
  });

  test.each([
    [true, /^A poem$/],
    [false, /declined/],
  ])('with approveSampling giving %s', async (allowed, expected) => {
    const poem = async (_args, { sample }) =>
      (await sample({ messages: [{ role: 'user', content: text('Rhyme') }], maxTokens: 50 })).content.text;
    const script = (request) => (request.question === 'Rhyme' ? 'A poem' : calling(call('poem'))(request));
    const { agent, mock } = await setUp(script, { servers: { s: serverOf({ poem }) }, approveSampling: () => allowed });
    expect((await run(agent)).text).toMatch(expected);
    const sampled = mock.requests.filter(({ question }) => question === 'Rhyme');
    expect(sampled.map(({ messages }) => messages.length)).toEqual(allowed ? [1] : []);
  });

  test('sampling carries tools both ways, and honours stop sequences', async () => {
    const { model, mock } = await mockModel([{ calls: [call('sky', { city: 'Oslo' })] }, 'Snow. END More']);
    const request = {
      tools: [{ name: 'sky', inputSchema: { type: 'object' } }],
      maxTokens: 50,
      stopSequences: [' END'],
    };
    const messages = [{ role: 'user', content: text('Weather?') }];
    const first = await sampleWith(model, { ...request, messages });
    expect(first).toMatchObject({
      stopReason: 'toolUse',
      content: [{ type: 'tool_use', name: 'sky', input: { city: 'Oslo' } }],
    });
    const result = { type: 'tool_result', toolUseId: first.content[0].id, content: [text('snow')] };
    messages.push({ role: 'assistant', content: first.content }, { role: 'user', content: [result] });
    expect(await sampleWith(model, { ...request, messages })).toMatchObject({
      content: text('Snow.'),
      stopReason: 'stopSequence',
    });
    expect(mock.requests[1].results[0].text).toBe('snow');
  });
});
