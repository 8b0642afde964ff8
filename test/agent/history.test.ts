// No run of aborts, errors and kills may leave a history that a provider refuses.
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as tick } from 'node:timers/promises';
import fc from 'fast-check';
import { Agent, Conversation, Hub, ModelError, resolveModel } from 'tooldock';
import { expect, onTestFinished, test } from 'vitest';
import { checkPairing } from '../support/strict-model/rules.js';
import { mockProviders, startStrictModel } from '../support/strict-model.js';
import { call, never, PIXEL, serverOf } from './support.js';

const tools = {
  fine: () => 'fine',
  slow: () => tick('slow'),
  fail: () => Promise.reject(new Error('broken')),
  hang: never,
  empty: () => '',
  huge: () => '😀'.repeat(1000),
  torn: () => 'half \ud83d',
  picture: () => ({ content: [{ type: 'image', data: PIXEL, mimeType: 'image/png' }] }),
  guarded: { run: () => 'guarded' },
};
const calls = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(...Object.keys(tools), 'unknown').map((name) => call(name)) },
  fc.constantFrom(call('fine', '{"cut": "of'), call('fine', '[1]'), { name: 'fine', id: 'call_same' }),
);
const reply = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({
      reasoning: fc.constantFrom(undefined, 'Hm'),
      calls: fc.array(calls, { minLength: 1, maxLength: 4 }),
    }),
  },
  fc.constantFrom(
    { text: 'An answer' },
    { text: '' },
    { reasoning: 'Only thought', finish: 'length' },
    { text: 'Cut', calls: [call('fine')], cut: 'end' },
    { text: 'Broken', error: 'Overloaded' },
    { status: 500 },
    { overflow: true },
  ),
);
const turn = fc.record({
  provider: fc.constantFrom(...mockProviders),
  replies: fc.array(reply, { minLength: 1, maxLength: 4 }),
  stop: fc.constantFrom('never', 'abort', 'leave'),
  afterEvents: fc.nat(14),
  /** A kill leaves some first part of what the turn wrote. */
  killAt: fc.option(
    fc.nat(100).map((percent) => percent / 100),
    { freq: 2 },
  ),
  approval: fc.constantFrom('once', 'deny'),
});

/** The other mocks remember reasoning by call id, and so must never repeat one. */
const REPEAT_IDS = ['ollama', 'compatible'];
const withFreshIds = (step) => ({ ...step, calls: step.calls?.map((made) => ({ ...made, id: undefined })) });

/** What the agent hands over must be valid as it is, since a model of one's own mends nothing. */
const checkUnmended = (messages) =>
  checkPairing(
    messages.map((message) => ({ ...message, calls: message.toolCalls ?? [] })),
    /./,
  );

/** Reads events until the plan says to stop, or only hanging calls are left. */
async function play(agent, { stop, afterEvents }) {
  const controller = new AbortController();
  const open = new Map();
  let [seen, announced] = [0, 0];
  try {
    for await (const event of agent.stream('Question', { signal: controller.signal })) {
      if (event.type === 'response') announced = event.calls;
      if (event.type === 'call') {
        open.set(event.call.id, event.call.tool);
        announced--;
      }
      if (event.type === 'result') expect(open.delete(event.call.id)).toBe(true);
      const due = seen++ === afterEvents;
      if (due && stop === 'leave') return;
      const stuck = announced === 0 && open.size > 0 && [...open.values()].every((tool) => tool === 'hang');
      if (stuck || (due && stop === 'abort')) controller.abort();
    }
  } catch (error) {
    if (!(error instanceof ModelError) && error !== controller.signal.reason) throw error;
  }
  expect(open.size).toBe(0);
}

test('every provider accepts whatever history is left', async () => {
  let replies = [];
  const hub = new Hub({ s: serverOf(tools) });
  onTestFinished(() => hub.close());
  const providers = new Map();
  for (const provider of mockProviders) {
    const script = ({ question }) => (question.startsWith('Summarise') ? 'A summary' : (replies.shift() ?? 'The end'));
    const mock = await startStrictModel(script, { provider });
    onTestFinished(() => mock.close());
    const env = { ...mock.env, TOOLDOCK_MODEL_RETRIES: '0' };
    providers.set(provider, { mock, model: await resolveModel(mock.model, { ...mock.options, env }) });
  }

  async function holds(turns) {
    for (const { mock } of providers.values()) mock.refusals.length = 0;
    let conversation = await Conversation.create();
    const path = join(process.env.TOOLDOCK_HOME, 'data/conversations', `${conversation.id}.jsonl`);
    const agentFor = ({ provider, approval }) =>
      new Agent({
        hub,
        conversation,
        model: providers.get(provider).model,
        approve: () => approval,
        maxResultChars: 500,
        maxRounds: 3,
        onModel: (exchange) => exchange.type === 'request' && checkUnmended(exchange.request.messages),
      });
    replies = [];
    await agentFor(turns[0]).ask('Hello');
    for (const plan of turns) {
      const before = readFileSync(path).length;
      replies = plan.replies.map((step) => (REPEAT_IDS.includes(plan.provider) ? step : withFreshIds(step)));
      await play(agentFor(plan), plan);
      expect((await Conversation.open(conversation.id)).messages).toEqual(conversation.messages);
      if (plan.killAt === null) continue;
      await conversation.close();
      truncateSync(path, before + Math.round((readFileSync(path).length - before) * plan.killAt));
      conversation = await Conversation.open(conversation.id);
    }
    replies = [];
    await agentFor(turns[0]).ask('Last');
    await conversation.close();
    for (const { mock } of providers.values()) expect(mock.refusals.join()).toBe('');
  }
  await fc.assert(fc.asyncProperty(fc.array(turn, { minLength: 2, maxLength: 5 }), holds), { seed: 4, numRuns: 60 });
});
