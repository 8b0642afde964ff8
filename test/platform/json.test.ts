import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson, stringifyJson } from '../../src/platform/json.js';
import { LineReader } from '../../src/rpc/lines.js';

const seeded = { seed: 20270102, numRuns: 300 };
const big = fc.bigInt({ min: 2n ** 53n, max: 10n ** 40n }).chain((n) => fc.constantFrom(n, -n));
const tricky = fc.array(fc.constantFrom('"', '\\', '[', '{', '12345678901234567890', ':', '中')).map((p) => p.join(''));

test('integers past 2^53 survive a round trip, wherever they stand', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      big,
      tricky,
      fc.maxSafeInteger(),
      fc.double({ min: 1e-9, max: 1e9, noNaN: true }),
      fc.array(tie('value')),
      fc.dictionary(tricky, tie('value'), { noNullPrototype: true }),
    ),
  }));
  fc.assert(
    fc.property(value, fc.constantFrom(0, 2), (each, indent) => {
      expect(parseJson(stringifyJson(each, indent))).toEqual(each);
    }),
    seeded,
  );
});

test('a whole number with a fraction of zeros stays exact, and one past all bounds is refused', () => {
  expect(parseJson('[12345678901234567890.0, 0.1000000000000000055, 1e+300, 1e-999]')).toEqual([
    12345678901234567890n,
    0.1,
    1e300,
    0,
  ]);
  for (const text of ['[1e999]', '-1.5E+400', '1.00000000000000000001e999', `${'9'.repeat(400)}.5`])
    expect(() => parseJson(text)).toThrow('too large');
});

test('nesting is limited, but brackets in strings do not count', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  expect(parseJson(nested(128))).toHaveLength(1);
  expect(() => parseJson(nested(129))).toThrow('more than 128 deep (setting: maxDepth)');
  expect(parseJson(JSON.stringify([nested(500)]))).toEqual([nested(500)]);
  expect(() => parseJson('9'.repeat(5000))).toThrow('more than 4096 digits');
});

test('lines come out the same however the bytes are cut, and only overlong ones are skipped', () => {
  const line = fc.array(fc.constantFrom('a', '中', '😀', '{'), { minLength: 1, maxLength: 30, size: 'max' });
  fc.assert(
    fc.property(fc.array(line), fc.infiniteStream(fc.integer({ min: 1, max: 200 })), (parts, sizes) => {
      const lines = parts.map((each) => each.join(''));
      const read = [];
      const reader = new LineReader(40, { onLine: (text) => read.push(text), onOversize: () => read.push(null) });
      for (let bytes = Buffer.from(lines.join('\n')); bytes.length > 0; ) {
        const size = sizes.next().value;
        reader.push(bytes.subarray(0, size));
        bytes = bytes.subarray(size);
      }
      reader.end();
      expect(read).toEqual(lines.map((text) => (Buffer.byteLength(text) > 40 ? null : text)));
    }),
    seeded,
  );
});

test('only a line whose own bytes are not UTF-8 counts as damaged, however the bytes are cut', () => {
  const gbk = Buffer.from([0xd5, 0xc5]);
  const line = fc.constantFrom(Buffer.from('a'), Buffer.from('中'), Buffer.from('\ufffd'), gbk);
  fc.assert(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 40 }), (lines, size) => {
      const flags = [];
      const reader = new LineReader(100, { onLine: (_, damaged) => flags.push(damaged), onOversize() {} });
      const bytes = Buffer.concat(lines.flatMap((each) => [each, Buffer.from('\n')]));
      for (let at = 0; at < bytes.length; at += size) reader.push(bytes.subarray(at, at + size));
      expect(flags).toEqual(lines.map((each) => each === gbk));
    }),
    seeded,
  );
});
