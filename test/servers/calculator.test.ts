import { Decimal } from 'decimal.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useBundled } from './helpers.js';

async function calculator(env?) {
  const call = await useBundled('calculator', env);
  return { call, calculate: (expression) => call('calculate', { expression }) };
}
const rounded = (digits) => `${digits} (rounded to 30 significant digits)`;

test.each([
  ['8^10', '1073741824'],
  ['0.1+0.2', '0.3'],
  ['2**100', '1267650600228229401496703205376'],
  ['(3 + 5) * 12', '96'],
  ['（３＋５）×12÷2＝', '48'],
  ['-2^2', '-4'],
  ['(-2)^2', '4'],
  ['2^3^2', '512'],
  ['2^-2', '0.25'],
  ['2*-3^2', '-18'],
  ['1/3*3 - 1', '0'],
  ['1e40 + .5 - 1e40', '0.5'],
  ['007 + 1.', '8'],
  ['-7 % 3', '2'],
  ['(-1)^(10^100)', '1'],
  ['sqrt(2.25) + cbrt(-27) + 8^(2/3)', '2.5'],
  ['round(2.675, 2) + round(-0.5)', '1.68'],
  ['floor(-1.5) * ceil(1.2) + max(1, 3, 2) + min(4) + abs(-1)', '4'],
  ['factorial(25)', '15511210043330985984000000'],
  ['2/3', rounded('0.666666666666666666666666666667')],
  ['SQRT(2)', rounded('1.41421356237309504880168872421')],
  ['2*π', rounded('6.28318530717958647692528676656')],
  ['round(sqrt(2), 2)', '1.41'],
  ['sqrt(1e120 + 1) - 1e60', '5e-61 (rounded to 22 significant digits)'],
  ['floor(1 - exp(-1000))', '0'],
  ['round(exp(500))', rounded('1.40359221785283741073977033284e+217')],
  ['3² + 10⁻¹ + √16 + √(9) + 5!', '136.1'],
  ['[2 x 3 – 1]x2 + 7 mod 4 + Math.sqrt(4)', '15'],
  ['200*15% + 15% * 200 + 100×(1+5%)', '165'],
  ['sqrt(1e60 + 1) - sqrt(1e60)', rounded('5e-31')],
  ['floor(log(1000, 10))', rounded('3')],
  ['ln(1 + 1e-70)', rounded('1e-70')],
  ['round((1 + 1/1e9)^1e9, 6)', '2.718282'],
])('%s is %s', async (expression, answer) => {
  expect(await (await calculator()).calculate(expression)).toBe(answer);
});

test.each([
  ...['9^9^9', '9^9^9^9', '1e999999999', '0.5^1e20', 'factorial(1e9)', 'exp(1e17)', 'round(1, 1e9)', '2^(1e30/7)'].map(
    (expression) => [expression, 'CALCULATOR_MAX_DIGITS'],
  ),
  ...['1/0', '0^-1', '5 % 0', 'tan(pi/2)'].map((expression) => [expression, 'Division by zero']),
  ...['sqrt(-1)', 'asin(2)'].map((expression) => [expression, 'not a real number']),
  ...[
    '',
    '1,000',
    '(1,000)',
    '1 2',
    '2(3)',
    '(2)(3)',
    '2²^3',
    '0x10',
    '100 + 10%',
    '2*10%-3',
    '2√4',
    '1e-3!',
    '50%',
    '50% + 1',
    '1+',
    '(1',
    '"1"',
    '5!!',
    'true',
    'e.x',
  ].map((expression) => [expression, 'not an expression']),
  ['process.exit(1)', 'not an expression'],
  ['constructor(1)', 'no function constructor'],
  ['log(100)', 'which logarithm'],
  ['sqrt(1, 2)', 'cannot take 2'],
  ['max(1,000, 5)', 'thousands'],
  ['sin(1e900)', 'angle'],
  ['asin(1 + 1e-200)', 'not a real number'],
  ...['(pi*1e200) % 1', 'floor(pi*1e200) % 10', 'sin(7e140 % pi)', '(exp(1e-200) - 1) * 1e200'].map((expression) => [
    expression,
    'more than the 150 digits',
  ]),
])('%s is refused', async (expression, message) => {
  await expect((await calculator()).calculate(expression)).rejects.toThrow(message);
});

test.each(['sqrt(2)^2 - 2', 'sin(pi)', 'acos(sin(pi/2))', 'pi % pi', 'exp(1e-200) - 1'])(
  '%s cannot be told from 0, and says how near it is',
  async (expression) => {
    expect(await (await calculator()).calculate(expression)).toMatch(/^0 \(to within 1e-(7\d|14\d)\)$/);
  },
);

test('a long sum of rounded values stays within the limit', async () => {
  const { calculate } = await calculator();
  expect(await calculate(`${'pi+'.repeat(199)}pi`)).toBe(rounded('628.318530717958647692528676656'));
});

test('the limit on digits is a setting', async () => {
  const { calculate } = await calculator({ CALCULATOR_MAX_DIGITS: '50000' });
  expect(await calculate('9^40000')).toBe(String(9n ** 40_000n));
});

test('a long calculation is given up, with the name of the setting', async () => {
  const { calculate } = await calculator({ CALCULATOR_TIMEOUT: '1' });
  await expect(calculate(`${'atan('.repeat(300)}1${')'.repeat(300)}`)).rejects.toThrow('CALCULATOR_TIMEOUT');
});

test('every digit shown is right, however many cancel', async () => {
  const { calculate } = await calculator();
  const Wide = Decimal.clone({ precision: 600 });
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 2, max: 999 }), fc.nat(200), async (n, shift) => {
      const truth = new Wide(n).sqrt().times(`1e${shift}`).mod(1);
      const answer = await calculate(`sqrt(${n}) * 1e${shift} % 1`).catch(String);
      if (shift > 135 && answer.includes('more than the 150 digits')) return;
      const [, shown, digits = 600] = /^([\d.e-]+)(?: \(rounded to (\d+))?/.exec(answer);
      expect(
        truth
          .minus(shown)
          .abs()
          .lte(truth.times(`1e${1 - digits}`)),
      ).toBe(true);
    }),
    { seed: 1 },
  );
});

test('add is exact', async () => {
  const { call } = await calculator();
  expect(await call('add', { a: 0.1, b: 0.2 })).toBe('0.3');
  expect(await call('add', { a: 9007199254740993n, b: -1 })).toBe('9007199254740992');
  expect(await call('add', { a: 1e21, b: -1e-7 })).toBe('999999999999999999999.9999999');
});

test('sums, differences and products agree with decimal arithmetic', async () => {
  const { calculate } = await calculator();
  const Wide = Decimal.clone({ precision: 5000 });
  const number = fc
    .tuple(fc.bigInt({ min: -(10n ** 25n), max: 10n ** 25n }), fc.nat(20))
    .map(([n, e]) => new Wide(`${n}e-${e}`));
  const term = fc.array(number, { minLength: 1, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(term, term, term, async (...terms) => {
      const [a, b, c] = terms.map((factors) => factors.reduce((product, factor) => product.times(factor)));
      const [x, y, z] = terms.map((factors) => factors.map((factor) => factor.toFixed()).join('*'));
      expect(await calculate(`${x} - ${y} + ${z}`)).toBe(a.minus(b).plus(c).toFixed());
      if (!b.isZero()) expect(await calculate(`${x} / (${y}) * ${y}`)).toBe(a.toFixed());
    }),
    { seed: 1 },
  );
});

test('any run of tokens gets a number or a plain refusal', async () => {
  const { calculate } = await calculator();
  const tokens = [
    ...'0129.+-*/^%(),',
    '99',
    '1e400',
    'pi',
    'sqrt(',
    'exp(',
    'atan(',
    'cos(',
    'ln(',
    'round(',
    'factorial(',
  ];
  await fc.assert(
    fc.asyncProperty(fc.array(fc.constantFrom(...tokens), { maxLength: 7 }), async (parts) => {
      const answer = await calculate(parts.join('')).catch(String);
      expect(answer).toMatch(
        /^-?\d|^Error: (That is not|A number in it|Division|The result|This needs|There is no|A |An |"|\w+ (needs|cannot))/,
      );
    }),
    { seed: 1, numRuns: 2000 },
  );
});
