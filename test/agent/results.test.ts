import fc from 'fast-check';
import { Agent, Conversation } from 'tooldock';
import { describe, expect, test } from 'vitest';
import { clip } from '../../src/hub/text-size.js';
import { call, calling, PIXEL, run, setUp } from './support.js';

const text = (value) => ({ type: 'text', text: value });
const image = (data, mimeType = 'image/png') => ({ type: 'image', data, mimeType });
const CUT = /\n\[Cut at character .* call read_more with (\{.*\})\.\]$/;

async function shown(result, options = {}) {
  const { agent, mock } = await setUp(calling(call('get')), { tools: { get: () => result }, ...options });
  const { results } = await run(agent);
  return { ...results[0], images: mock.requests[1].messages.flatMap(({ images }) => images) };
}

describe('what the model is shown', () => {
  const both = { content: [text('Two rows')], structuredContent: { rows: 2 } };

  test('the content alone, while programs get the structured data too', async () => {
    expect(await shown(both)).toMatchObject({ text: 'Two rows', result: both });
  });

  test.each([
    [{ ...both, content: [text('')] }, {}, '{"rows":2}'],
    [both, { preferStructured: true }, '{"rows":2}'],
    [{ content: [] }, {}, '(no output)'],
    [{ content: [], isError: true }, {}, 'The tool failed and gave no reason.'],
    [{ content: [{ type: 'audio', data: 'AAAA', mimeType: 'audio/wav' }] }, {}, '[audio: audio/wav, 3 bytes]'],
  ])('for %j with %j', async (result, options, expected) => {
    expect((await shown(result, options)).text).toBe(expected);
  });

  test('images as images, and none that a provider would refuse', async () => {
    const embedded = { type: 'resource', resource: { uri: 'a://b', mimeType: 'image/png', blob: PIXEL } };
    const content = [image(PIXEL, 'image/jpg'), embedded, image(btoa('<svg/>'), 'image/svg+xml'), image('')];
    const result = await shown({ content });
    expect(result.images).toEqual([PIXEL, PIXEL]);
    expect(result.text).not.toContain(PIXEL);
    expect(result.text).toContain('image/svg+xml');
  });

  test('no more images than the limit', async () => {
    const result = await shown({ content: [image(PIXEL), image(PIXEL)] }, { maxImageBytes: 100 });
    expect(result).toMatchObject({ images: [PIXEL], text: expect.stringContaining('maxImageBytes') });
  });
});

describe('a long result', () => {
  const long = Array.from({ length: 6000 }, (_, at) => `${at}👨‍👩‍👧中`).join('');
  const readOn = (cut) => ({ calls: [call('read_more', JSON.parse(CUT.exec(cut)[1]))] });

  test('is paged whole, in pieces that split no character', async () => {
    const script = ({ round, results }) =>
      round === 1 ? { calls: [call('get')] } : CUT.test(results[0].text) ? readOn(results[0].text) : 'Read';
    const { agent, mock } = await setUp(script, { tools: { get: () => long } });
    const pages = (await run(agent)).results.map((result) => result.text);
    expect(pages).toHaveLength(2);
    expect(pages[0].length).toBeLessThanOrEqual(40_000);
    expect(pages[0]).toContain('maxResultChars');
    expect(pages[1]).toMatch(/^(\d|👨|中)/u);
    expect(pages.map((page) => page.replace(CUT, '')).join('')).toBe(long);
    expect(mock.requests.map(({ tools }) => tools.length)).toEqual([1, 2, 2]);
  });

  test('can be paged after a resume, and is exported whole', async () => {
    const conversation = await Conversation.create();
    const first = await setUp([{ calls: [call('get')] }, 'Seen'], { tools: { get: () => long }, conversation });
    const cut = (await run(first.agent)).results[0].text;
    await first.agent.close();

    const resumed = await Conversation.open(conversation.id);
    const { agent } = await setUp([readOn(cut), 'Read'], { conversation: resumed });
    expect(cut.replace(CUT, '') + (await run(agent)).results[0].text).toBe(long);
    expect(resumed.toMarkdown()).toContain(long);
  });

  test('is cut shorter for a small window', async () => {
    const { model } = await setUp(calling(call('get'), call('get', { again: true })));
    const small = { id: model.id, contextWindow: 8000, stream: (request) => model.stream(request) };
    const { results } = await run(new Agent({ model: small, tools: { get: () => '中'.repeat(30_000) } }));
    for (const result of results) expect(result.text).toMatch(/^中{1000,2000}\n\[Cut .* to fit the model's context/);
    expect(results).toHaveLength(2);
  });

  test('paging says what is wrong with an id or an offset', async () => {
    const wrong = [call('read_more', { id: 'nope', offset: 0 }), call('read_more', { id: 'big', offset: 1e6 })];
    const script = [{ calls: [{ name: 'get', id: 'big' }] }, { calls: wrong }, 'Oh'];
    const { agent } = await setUp(script, { tools: { get: () => 'x'.repeat(600) }, maxResultChars: 500 });
    expect((await run(agent)).results.slice(1).map((result) => result.text)).toEqual([
      expect.stringContaining('No result has the id "nope"'),
      'That result has only 600 characters.',
    ]);
  });
});

test('a cut falls between characters', () => {
  const characters = fc.array(fc.constantFrom('a', '中', '😀', 'e\u0301', '👨‍👩‍👧', '👍🏽', '🇨🇳', '\r\n'), {
    minLength: 2,
    maxLength: 80,
    size: 'max',
  });
  fc.assert(
    fc.property(characters, fc.nat(), (parts, seed) => {
      const whole = parts.join('');
      const max = 1 + (seed % (whole.length - 1));
      const fitting = parts.map((_, at) => parts.slice(0, at).join('')).findLast((start) => start.length < max);
      expect(clip(whole, max)).toBe(`${fitting}…`);
    }),
    { seed: 3, numRuns: 500 },
  );
});
