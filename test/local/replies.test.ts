// What is done with a model's words, on an engine that follows a script. test/model runs real ones.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { callGrammar } from '../../src/models/local/grammar.js';
import { LocalModel } from '../../src/models/local/model.js';

const tools = [{ name: 'look', inputSchema: { type: 'object', properties: { id: { type: 'integer' } } } }];
const question = { role: 'user', content: [{ type: 'text', text: 'Who is 1?' }] };
const look = (id) => `{"name": "look", "arguments": {"id": ${id}}}`;
const CUT_OFF = Symbol('cut off');

function scripted(script, { knowsToolCalls = true, pieceLength = 3 } = {}) {
  const seen = [];
  async function* complete(completion) {
    const texts = [script[seen.push(completion) - 1]].flat();
    for (const text of texts) {
      if (text === CUT_OFF) completion.tally.cutOff = true;
      else for (let at = 0; at < text.length; at += pieceLength) yield text.slice(at, at + pieceLength);
    }
  }
  const engine = { contextSize: 4096, knowsToolCalls, complete, close: async () => {} };
  return { seen, model: new LocalModel('local/scripted', engine) };
}

async function reply(model, messages = [question]) {
  const streamed = { text: '', reasoning: '' };
  for await (const event of model.stream({ messages, tools })) {
    if (event.type === 'finish') return { ...event, streamed };
    streamed[event.type] += event.text;
  }
}

const afterCall = (message) => [
  question,
  message,
  {
    role: 'tool',
    callId: message.toolCalls[0].id,
    name: 'look',
    content: [{ type: 'text', text: 'Ann' }],
    isError: false,
  },
];

test('reasoning, text and parallel calls come apart, however the words are cut', async () => {
  const start = '<think>\nA <tool_call> helps.\n</think>\n\nIs 1 < 2? <b>\n<tool_call>';
  const script = [start, `${look(1)}\n`, '\n<tool_call>', `${look('9007199254740993')}\n`, ''];
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 80 }), async (pieceLength) => {
      const { model, seen } = scripted(script, { pieceLength });
      const { message, reason, streamed } = await reply(model);
      expect(streamed).toEqual({ reasoning: 'A <tool_call> helps.', text: 'Is 1 < 2? <b>' });
      expect(message).toMatchObject(streamed);
      expect(message.toolCalls.map((call) => call.arguments.id)).toEqual([1, 9007199254740993n]);
      expect(message.toolCalls[0].id).not.toBe(message.toolCalls[1].id);
      expect(reason).toBe('tool-calls');
      expect(seen.map(({ grammar }) => Boolean(grammar))).toEqual([false, true, false, true, false]);
      expect(seen[2].opening).toBe(`${start}\n${look(1)}\n</tool_call>`);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test('the model sees its reasoning and calls again, with the results', async () => {
  const { model, seen } = scripted(['<think>Hm.</think><tool_call>', look(1), '', 'Ann <']);
  const second = await reply(model, afterCall((await reply(model)).message));
  expect(second).toMatchObject({ reason: 'stop', message: { text: 'Ann <' } });
  expect(seen[3].turns.slice(2)).toEqual([
    { role: 'assistant', text: `<think>\nHm.\n</think>\n\n<tool_call>\n${look(1)}\n</tool_call>` },
    { role: 'user', text: '<tool_response>\nAnn\n</tool_response>' },
  ]);
});

test('a reply that is cut off makes no call', async () => {
  const { model } = scripted(['<tool_call>', look(1), '<tool_call>', ['{"name": "lo', CUT_OFF]]);
  expect(await reply(model)).toMatchObject({ reason: 'length', message: { toolCalls: [] } });
});

test('a guided model that repeats itself is made to answer', async () => {
  const list = `<tool_call>[${look(1)}, ${look(1)}]`;
  const { model } = scripted([list, list, list, list, 'It is Ann.'], { knowsToolCalls: false });
  const { message } = await reply(model);
  expect(message.toolCalls).toHaveLength(1);
  expect(await reply(model, afterCall(message))).toMatchObject({ reason: 'stop', message: { text: 'It is Ann.' } });
});

test('a guided model may answer in words at once', async () => {
  const { model } = scripted(['Hello!'], { knowsToolCalls: false });
  expect(await reply(model)).toMatchObject({ reason: 'stop', streamed: { text: 'Hello!' } });
});

test('requests take turns, and one whose reader walked away holds nobody up', async () => {
  const { model } = scripted(['First one', 'Second', 'Third']);
  await model.stream({ messages: [question], tools }).next();
  const replies = await Promise.all([reply(model), reply(model)]);
  expect(replies.map(({ message }) => message.text)).toEqual(['Second', 'Third']);
  await model.close();
  await expect(reply(model)).rejects.toThrow('is closed');
});

test('unions that multiply give a grammar of modest size', () => {
  const either = (at) => ({ anyOf: [{ $ref: `#/$defs/${at}` }, { $ref: `#/$defs/${at}` }] });
  const $defs = Object.fromEntries(Array.from({ length: 40 }, (_, at) => [at, either(at + 1)]));
  expect(callGrammar('call', [{ name: 'wide', inputSchema: { ...either(0), $defs } }]).length).toBeLessThan(100_000);
});
