import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, Hub } from 'tooldock';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { call, calling, finish, gate, never, READ_ONLY, run, serverOf, setUp } from './support.js';

const twoNumbers = {
  type: 'object',
  properties: { a: { type: 'number' }, b: { type: 'number' } },
  required: ['a', 'b'],
};
const add = { inputSchema: twoNumbers, annotations: READ_ONLY, run: ({ a, b }) => a + b };

test('streams a round of calls and then the answer', async () => {
  const usage = { input: 100, output: 7, cached: 64 };
  const script = [
    { reasoning: 'Sum', calls: [call('add', { a: 1, b: 2 })], usage },
    { text: 'It is three.', usage },
  ];
  const { agent, mock } = await setUp(script, { servers: { sums: serverOf({ add }) }, temperature: 0.2 });
  const result = await run(agent);
  const types = result.events.map(({ type }) => type).filter((type, at, all) => type !== all[at - 1]);
  expect(types.join(' ')).toBe('round reasoning response call running result round text response done');
  expect(result.of('text').length).toBeGreaterThan(1);
  expect(result).toMatchObject({ text: 'It is three.', stopped: 'stop', rounds: 2 });
  expect(result.usage).toEqual({ inputTokens: 200, outputTokens: 14, cachedTokens: 128 });
  expect(result.results[0]).toMatchObject({ call: { server: 'sums', tool: 'add' }, outcome: 'ok', text: '3' });
  expect(mock.requests[0].body.temperature).toBe(0.2);
  expect(mock.requests[0].tools.map(({ name }) => name)).toEqual(['add']);
});

test('runs calls in parallel, and gives the model their results in the order of the calls', async () => {
  const second = gate();
  const servers = {
    a: serverOf({ look: () => second.opened.then(() => 'from a') }),
    b: serverOf({ look: () => 'from b' }),
  };
  const { agent } = await setUp(calling(call('a__look'), call('b__look')), { servers });
  for await (const event of agent.stream('Go')) {
    if (event.type === 'result') second.open();
  }
  expect(agent.conversation.messages.at(-1).text).toBe('from a|from b');
});

test('passes progress on', async () => {
  const work = (_args, { progress }) => {
    progress(1, 2, 'half');
    return 'done';
  };
  const { agent } = await setUp(calling(call('work')), { servers: { s: serverOf({ work }) } });
  expect((await run(agent)).of('progress')).toMatchObject([{ progress: { progress: 1, total: 2, message: 'half' } }]);
});

describe('mistakes go back to the model', () => {
  test.each([
    ['an unknown tool', call('s__ad'), /no tool called "s__ad". Did you mean "s__add"/],
    ['a name that two servers have', { name: 'twin', id: 'x' }, /Use one of: s__twin, t__twin/],
    ['cut-off JSON', call('add', '{"a": 1, "b'), /not valid JSON/],
    ['a missing argument', call('add', { a: 1 }), /required property "b".*\nIt was not run. Its schema: \{/],
    ['a tool that throws', call('fail'), /disk full/],
  ])('%s', async (_name, mistake, expected) => {
    const ran = vi.fn(add.run);
    const fail = () => {
      throw new Error('disk full');
    };
    const servers = { s: serverOf({ add: { ...add, run: ran }, fail, twin: ran }), t: serverOf({ twin: ran }) };
    const script = [{ calls: [mistake] }, { calls: [call('add', { a: 1, b: 2 })] }, 'Three'];
    const { agent, mock } = await setUp(script, { servers, maxTools: mistake.id ? 0 : undefined });
    expect((await run(agent)).outcomes).toEqual(['error', 'ok']);
    expect(mock.requests[1].results[0].text).toMatch(expected);
    expect(ran).toHaveBeenCalledTimes(1);
  });
});

describe('arguments', () => {
  test('are converted before approval, and big integers stay exact', async () => {
    const integer = { type: 'integer' };
    const properties = { id: integer, quoted: integer, code: { type: 'string' }, filter: { type: 'object' } };
    const servers = { s: serverOf({ save: { inputSchema: { type: 'object', properties }, run: (args) => args } }) };
    const approve = vi.fn(() => 'once');
    const sent = '{"id":9007199254740993,"quoted":"9007199254740995","code":"007","filter":"{\\"a\\":1}"}';
    const { agent } = await setUp(calling(call('save', sent)), { servers, approve });
    expect((await run(agent)).text).toBe(
      '{"id":9007199254740993,"quoted":9007199254740995,"code":"007","filter":{"a":1}}',
    );
    expect(approve.mock.calls[0][0].call.arguments).toEqual({
      id: 9007199254740993n,
      quoted: 9007199254740995n,
      code: '007',
      filter: { a: 1 },
    });
  });

  test('that are invalid never reach the user', async () => {
    const approve = vi.fn();
    const servers = { s: serverOf({ add: { ...add, annotations: {} } }) };
    const { agent } = await setUp(calling(call('add', { a: 'one', b: 2 })), { servers, approve });
    expect((await run(agent)).outcomes).toEqual(['error']);
    expect(approve).not.toHaveBeenCalled();
  });

  test('pass unchecked when the schema is unusable', async () => {
    const server = serverOf({ odd: ({ x }) => `got ${x}` });
    const handle = async (request, exchange) => {
      const result = await server.handle(request, exchange);
      if (request.method !== 'tools/list') return result;
      const inputSchema = { type: 'object', properties: { x: { $ref: '#/$defs/missing' } } };
      return { ...result, tools: [{ ...result.tools[0], inputSchema }] };
    };
    const { agent } = await setUp(calling(call('odd', { x: 1 })), { servers: { s: { handle } } });
    expect((await run(agent)).text).toBe('got 1');
  });
});

describe('limits', () => {
  test('stops after 30 rounds and says so, and the conversation goes on', async () => {
    const script = ({ round, question }) => (question === 'Go' ? { calls: [call('add', { a: round, b: 1 })] } : 'Fine');
    const { agent } = await setUp(script, { servers: { s: serverOf({ add }) } });
    const result = await run(agent);
    expect(result).toMatchObject({ stopped: 'max-rounds', rounds: 30 });
    expect(result.results).toHaveLength(30);
    expect(result.warnings).toEqual([expect.stringMatching(/30 rounds.*maxRounds/)]);
    expect((await agent.ask('And?')).text).toBe('Fine');
  });

  test('refuses a limit that is no number', () => {
    expect(() => new Agent({ maxRounds: Number.NaN })).toThrow('maxRounds must be a number of at least 1');
  });

  test.each([1, 2])('warns a model that repeats a cycle of %i calls, and then stops it', async (cycle) => {
    const script = ({ round }) => ({ calls: [call('add', { a: round % cycle, b: 1 })] });
    const { agent } = await setUp(script, { servers: { s: serverOf({ add }) } });
    const result = await run(agent);
    expect(result).toMatchObject({ stopped: 'repeating', rounds: cycle + 5 });
    expect(result.results[2 * cycle].text).toContain('same result 3 times');
    expect(result.warnings).toEqual([expect.stringContaining('maxRepeats')]);
  });

  test('lets a model poll while the result changes', async () => {
    let percent = 0;
    const script = ({ results }) => (results[0]?.text === '12%' ? 'Done' : { calls: [call('status')] });
    const { agent } = await setUp(script, { tools: { status: () => `${++percent}%` } });
    expect(await run(agent)).toMatchObject({ text: 'Done', rounds: 13 });
  });

  test.each([
    ['{"status":"IN_PROGRESS"}', 'max-rounds'],
    ['任务处理中', 'max-rounds'],
    ['finished', 'repeating'],
    [`running ${'a long document '.repeat(30)}`, 'repeating'],
    [{ isError: true, content: [{ type: 'text', text: 'The database is not running' }] }, 'repeating'],
  ])('endless polling %# goes on only while a status says that work is under way', async (status, stopped) => {
    const { agent } = await setUp(() => ({ calls: [call('status')] }), {
      tools: { status: () => status },
      maxRounds: 8,
    });
    expect(await run(agent)).toMatchObject({ stopped });
  });

  test('lets a model poll with a tool that waits, though nothing changes', async () => {
    const script = ({ round }) => (round <= 2 ? { calls: [call('wait')] } : 'Done');
    const { agent } = await setUp(script, {
      tools: { wait: vi.fn(() => sleep(2100, 'no mail')).mockReturnValueOnce('no mail') },
      maxRepeats: 1,
    });
    expect(await run(agent)).toMatchObject({ text: 'Done', stopped: 'stop' });
  });

  test.each([
    [{ text: 'Half a sen', finish: 'length' }, 'length', /cut off/],
    [{ text: '' }, 'stop', /empty answer/],
  ])('says when the answer is %j', async (reply, stopped, warning) => {
    const { agent } = await setUp([reply, 'Fine']);
    expect(await run(agent)).toMatchObject({ stopped, warnings: [expect.stringMatching(warning)] });
    expect((await agent.ask('Again')).text).toBe('Fine');
  });
});

describe('stopping', () => {
  async function withSlowTool() {
    const [started, cancelled] = [gate(), gate()];
    const slow = (_args, { signal }) => {
      signal.addEventListener('abort', cancelled.open);
      started.open();
      return never();
    };
    const script = [{ calls: [call('slow'), call('quick')] }, 'Next'];
    const servers = { s: serverOf({ slow, quick: () => 'quick' }) };
    return { ...(await setUp(script, { servers })), started, cancelled };
  }
  const lastResults = (mock) => mock.requests[1].messages.filter(({ role }) => role === 'tool').map(({ text }) => text);

  test('an abort reaches the server, ends each call, and throws its reason', async () => {
    const { agent, mock, started, cancelled } = await withSlowTool();
    const controller = new AbortController();
    const outcomes = [];
    async function consume() {
      for await (const event of agent.stream('Go', { signal: controller.signal })) {
        if (event.type !== 'result') continue;
        outcomes.push(event.outcome);
        await started.opened;
        controller.abort(new Error('Enough'));
      }
    }
    await expect(consume()).rejects.toThrow('Enough');
    await cancelled.opened;
    expect(outcomes).toEqual(['ok', 'aborted']);
    await agent.ask('And now?');
    expect(lastResults(mock)).toEqual([expect.stringContaining('may or may not have taken effect'), 'quick']);
  });

  test('leaving the loop cancels running calls', async () => {
    const { agent, started, cancelled } = await withSlowTool();
    for await (const event of agent.stream('Go')) {
      if (event.type !== 'result') continue;
      await started.opened;
      break;
    }
    await cancelled.opened;
    expect((await agent.ask('And now?')).text).toBe('Next');
  });

  test.each(['response', 'call'])('leaving the loop at "%s" runs nothing', async (type) => {
    const { agent, mock } = await withSlowTool();
    for await (const event of agent.stream('Go')) if (event.type === type) break;
    await agent.ask('And now?');
    expect(lastResults(mock)).toEqual(Array(2).fill('Error: Cancelled by the user before it ran.'));
  });

  test('leaving the loop hangs up on the model, and keeps no half answer', async () => {
    const { agent, mock } = await setUp([{ text: 'Once upon a time', cut: 'hang' }]);
    for await (const event of agent.stream('Go')) if (event.type === 'text') break;
    await mock.requests[0].closed;
    expect(agent.conversation.messages.map(({ role }) => role)).toEqual(['user']);
  });

  test('closing the agent ends a question whose model takes no notice', async () => {
    const asked = gate();
    async function* stream() {
      asked.open();
      yield await never();
    }
    const agent = new Agent({ model: { id: 'own/stuck', stream } });
    const answer = expect(agent.ask('Go')).rejects.toMatchObject({ name: 'AbortError' });
    await asked.opened;
    await agent.close();
    await answer;
    await expect(agent.ask('Go')).rejects.toThrow('closed');
  });
});

test('one conversation takes one question at a time, and agents can share a hub', async () => {
  const hub = new Hub({ s: serverOf({ add }) });
  onTestFinished(() => hub.close());
  const { agent, model } = await setUp(calling(call('add', { a: 1, b: 1 })), { hub });
  const other = new Agent({ model, hub });
  const answers = Promise.all([agent.ask('One'), other.ask('Two')]);
  await expect(agent.ask('Three')).rejects.toThrow('busy with another question');
  expect((await answers).map(({ text }) => text)).toEqual(['2', '2']);
  await other.close();
  expect((await agent.ask('Four')).text).toBe('2');
});

test('a model whose stream just ends is an error', async () => {
  async function* stream() {
    yield { type: 'text', text: 'Hm' };
  }
  await expect(new Agent({ model: { id: 'own/short', stream } }).ask('Go')).rejects.toThrow('no "finish" event');
});

test("a model's repeated and missing call ids are made unique", async () => {
  const toolCalls = ['same', 'same', ''].map((id) => ({ id, name: 'now', arguments: {} }));
  async function* stream({ messages }) {
    yield messages.length < 6 ? finish('', toolCalls) : finish('Done');
  }
  const { results } = await run(new Agent({ model: { id: 'own/ids', stream }, tools: { now: () => 'noon' } }));
  expect(new Set(results.map((result) => result.call.id).filter(Boolean)).size).toBe(6);
});

test('a model gets the same array of tools from question to question, until the tools change', async () => {
  const offered = [];
  const model = {
    id: 'own/model',
    async *stream({ tools }) {
      offered.push(tools);
      yield { type: 'finish', reason: 'stop', message: { role: 'assistant', text: 'Done', toolCalls: [] } };
    },
  };
  const sums = serverOf({ add });
  const agent = new Agent({ model, servers: { sums } });
  onTestFinished(() => agent.close());
  await agent.ask('One');
  await agent.ask('Two');
  expect(offered[1]).toBe(offered[0]);

  sums.registerTool('zero', {}, () => 0);
  await agent.hub.refresh();
  await agent.ask('Three');
  expect(offered[2].map(({ name }) => name)).toEqual(['add', 'zero']);
});
