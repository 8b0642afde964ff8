import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nearDuplicates } from '../../src/inspect/check/descriptions.js';

const WORDS = 'red green blue cat dog fish north south east milk salt corn'.split(' ');

test('near-duplicates are those that comparing every pair finds', () => {
  const isNear = (a, b) => a.filter((word) => b.includes(word)).length / new Set([...a, ...b]).size >= 0.85;
  fc.assert(
    fc.property(fc.array(fc.shuffledSubarray(WORDS), { maxLength: 60, size: 'max' }), (texts) => {
      const tools = texts.map((words, name) => ({ name, description: words.join(' ') }));
      const expected = tools.filter(({ name }) => texts.slice(0, name).some((other) => isNear(other, texts[name])));
      expect(nearDuplicates(tools).map(([tool]) => tool)).toEqual(expected);
    }),
    { seed: 1 },
  );
});
