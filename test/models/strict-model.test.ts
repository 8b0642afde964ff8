// The strict mock is only worth passing if its rules fire. Each case breaks one rule in a request that passes.
import { describe, expect, test } from 'vitest';
import { answered, mocked, run, tool, user } from './helpers.js';

const paths = {
  openai: '/responses',
  anthropic: '/messages',
  gemini: '/models/gemini-flash-latest:streamGenerateContent?alt=sse',
};
const set = (target, fields) => Object.assign(target, fields);
const schemaCases = (schemaOf) => ({
  root: [(body) => delete schemaOf(body).type, /type: "object"/],
  nullList: [(body) => set(schemaOf(body), { required: null }), /invalid at 'required'/],
  combinator: [(body) => set(schemaOf(body), { anyOf: [{}] }), /top level/],
  items: [(body) => set(schemaOf(body).properties, { list: { type: 'array' } }), /missing items/],
  key: [(body) => set(schemaOf(body).properties, { $top: {} }), /Property keys|parameter name/],
  tuple: [(body) => set(schemaOf(body).properties, { pair: { items: [{}] } }), /invalid at 'items'/],
  reference: [(body) => set(schemaOf(body).properties, { x: { $ref: '#' } }), /discarded/],
  pattern: [(body) => set(schemaOf(body).properties, { x: { pattern: '(?!a)' } }), /Pattern must|lookaround/],
});
const pick = (cases, ...names) => Object.fromEntries(names.map((name) => [name, cases[name]]));
const chatSchema = schemaCases((body) => body.tools[0].function.parameters);
const chatPassback = [(body) => set(body.messages[1], { reasoning_content: '', reasoning: '' }), /passed back/];

const breaches = {
  deepseek: {
    ...pick(chatSchema, 'root', 'nullList'),
    'changed reasoning': chatPassback,
    'no reasoning field': [(body) => body.messages.push({ role: 'assistant', content: 'Hi' }), /passed back/],
    'a missing result': [(body) => body.messages.pop(), /insufficient tool messages/],
    'a message before the result': [
      (body) => body.messages.splice(2, 0, body.messages[0]),
      /insufficient tool messages/,
    ],
    'a result without a call': [(body) => body.messages.splice(1, 1), /must answer a preceding/],
    'a repeated id': [(body) => body.messages.push(...body.messages), /must be unique/],
    'a long id': [(body) => set(body.messages[1].tool_calls[0], { id: 'x'.repeat(41) }), /Invalid tool call id/],
    'no tools': [(body) => set(body, { tools: [] }), /empty array/],
    'too many tools': [(body) => set(body, { tools: Array(129).fill(body.tools[0]) }), /too long/],
    'two tools of one name': [(body) => body.tools.push(body.tools[0]), /must be unique/],
    'a Chinese name': [(body) => set(body.tools[0].function, { name: '查' }), /tools\[0\].function.name/],
    'a forced call': [(body) => set(body, { tool_choice: 'required' }), /tool_choice/],
    'the developer role': [(body) => set(body.messages[0], { role: 'developer' }), /developer/],
    'an empty answer': [(body) => body.messages.push({ role: 'assistant', content: '' }), /must be set/],
    'an image in a result': [
      (body) =>
        set(body.messages[2], { content: [{ type: 'image_url', image_url: { url: 'data:image/png;base64,AA' } }] }),
      /role user/,
    ],
    'half an emoji': [(body) => set(body.messages[0], { content: '\ud83d' }), /surrogate/],
    overflow: [(body) => set(body.messages[0], { content: 'x'.repeat(500_000) }), /maximum context length/],
  },
  qwen: {
    'changed reasoning': chatPassback,
    'broken arguments': [(body) => set(body.messages[1].tool_calls[0].function, { arguments: '{"a' }), /JSON format/],
  },
  ollama: { ...pick(chatSchema, 'reference'), 'changed reasoning': chatPassback },
  compatible: pick(chatSchema, 'pattern'),
  openai: {
    ...pick(
      schemaCases((body) => body.tools[0].parameters),
      'root',
      'combinator',
      'items',
      'pattern',
    ),
    'no strict flag': [(body) => delete body.tools[0].strict, /strict/],
    'no reasoning': [(body) => body.input.splice(1, 1), /required 'reasoning'/],
    'reasoning alone': [(body) => body.input.splice(2), /required following item/],
    'the early copy of reasoning': [(body) => set(body.input[1], { encrypted_content: 'incomplete' }), /verified/],
    'a missing result': [(body) => body.input.pop(), /insufficient/],
  },
  anthropic: {
    ...pick(
      schemaCases((body) => body.tools[0].input_schema),
      'root',
      'combinator',
      'key',
      'tuple',
    ),
    'no thinking': [(body) => body.messages[1].content.shift(), /Expected `thinking`/],
    'changed thinking': [(body) => set(body.messages[1].content[0], { thinking: 'Other' }), /signature/],
    'a changed prefix': [
      (body) => set(body, { system: 'New', thinking: { type: 'adaptive' } }),
      /different conversation/,
    ],
    'text before a result': [(body) => body.messages[2].content.unshift({ type: 'text', text: 'Hi' }), /come first/],
    'blank text': [(body) => set(body.messages[0], { content: ' ' }), /non-whitespace/],
    'a missing result': [(body) => body.messages.pop(), /insufficient/],
  },
  gemini: {
    ...pick(
      schemaCases((body) => body.tools[0].functionDeclarations[0].parametersJsonSchema),
      'root',
      'items',
      'key',
    ),
    'JSON Schema as parameters': [
      (body) => set(body.tools[0].functionDeclarations[0], { parameters: { type: 'object', $schema: 'x' } }),
      /Unknown name/,
    ],
    'no signature': [(body) => delete body.contents[1].parts[0].thoughtSignature, /missing a thought_signature/],
    'a foreign signature': [(body) => set(body.contents[1].parts[0], { thoughtSignature: 'x' }), /Corrupted/],
    'a result too many': [
      (body) => body.contents[2].parts.push(body.contents[2].parts[0]),
      /number of function response/,
    ],
  },
};

describe.each(Object.entries(breaches))('%s refuses', (provider, cases) => {
  test.each(Object.entries(cases))('%s', async (_name, [breakRule, message]) => {
    const { model, mock } = await mocked(provider, () => ({ reasoning: 'Hm', calls: [{ name: 'a' }] }), {
      contextWindow: 100_000,
    });
    const tools = [tool('a')];
    await run(model, { tools, messages: [user('Hi'), ...answered((await run(model, { tools })).message)] });
    const {
      body,
      headers: { 'content-length': _length, ...headers },
    } = mock.requests[1];
    breakRule(body);
    const response = await fetch(mock.url + (paths[provider] ?? '/chat/completions'), {
      method: 'POST',
      headers,
      body: JSON.stringify(body),
    });
    expect([response.status, (await response.json()).error.message]).toEqual([400, expect.stringMatching(message)]);
  });
});

test('the answer to a script that has run out is a refusal that tests can see', async () => {
  const { model, mock } = await mocked('deepseek', []);
  await expect(run(model)).rejects.toThrow('no reply');
  expect(mock.refusals).toHaveLength(1);
});
