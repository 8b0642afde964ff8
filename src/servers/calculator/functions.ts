import type { Decimal } from 'decimal.js';
import { Precise, Quantity, refuseBeyondLimit, TRUSTED_DIGITS } from './quantity.js';

type Unary = (value: Quantity) => Quantity;
type Operation = [fewest: number, most: number, apply: (first: Quantity, ...rest: Quantity[]) => Quantity];

const MAX_ANGLE = 1e15;
const HALF = new Quantity(1n, 2n);
const TEN = new Quantity(10n);

const approximate =
  (work: (value: Decimal) => Decimal): Unary =>
  (value) =>
    Quantity.approximately(work(value.toDecimal()));
/** Extends a function of positive numbers to negative ones, by symmetry. */
const odd =
  (work: Unary): Unary =>
  (value) =>
    value.sign < 0 ? work(value.negated()).negated() : work(value);
const unary = (work: Unary): Operation => [1, 1, work];

function logarithm(value: Quantity): Quantity {
  if (value.sign <= 0) throw new RangeError('A logarithm needs a number above 0.');
  const offset = value.minus(new Quantity(1n));
  // So near 1, rounding would lose the difference, which is itself the logarithm to 75 digits.
  if (offset.toDecimal().abs().lt(1e-75)) return Quantity.approximately(offset.toDecimal());
  return Quantity.approximately(value.toDecimal().ln());
}

function exponential(value: Quantity): Quantity {
  refuseBeyondLimit(value.toDecimal().abs().toNumber() * Math.LOG10E);
  return Quantity.approximately(value.toDecimal().exp());
}

const wave =
  (name: 'sin' | 'cos'): Unary =>
  (angle) => {
    const radians = angle.toDecimal();
    if (radians.abs().gt(MAX_ANGLE)) throw new RangeError('An angle must be within ±1e15 radians.');
    const value = radians[name]();
    // sin(pi) is 0, though pi is rounded.
    const isNoise = !angle.exact && value.abs().lt(radians.abs().times(`1e-${TRUSTED_DIGITS}`));
    return Quantity.approximately(isNoise ? new Precise(0) : value);
  };

function round(value: Quantity, places = new Quantity(0n)): Quantity {
  if (!places.isWhole) throw new RangeError('round needs a whole number of places.');
  const scale = TEN.power(places);
  return odd((positive) => positive.times(scale).plus(HALF).floor().over(scale))(value);
}

function factorial(value: Quantity): Quantity {
  if (!value.isWhole || value.sign < 0) throw new RangeError('factorial needs a whole number that is not negative.');
  let product = new Quantity(1n, 1n, value.exact);
  for (let factor = 2n; factor <= value.numerator; factor++) product = product.times(new Quantity(factor));
  return product;
}

const extreme = (sign: number): Operation => [
  1,
  Number.POSITIVE_INFINITY,
  (...values) => values.reduce((best, value) => (value.minus(best).sign === sign ? value : best)),
];

export const functions = new Map<string, Operation>([
  ['abs', unary((value) => (value.sign < 0 ? value.negated() : value))],
  ['floor', unary((value) => value.floor())],
  ['ceil', unary((value) => value.negated().floor().negated())],
  ['round', [1, 2, round]],
  ['min', extreme(-1)],
  ['max', extreme(1)],
  ['factorial', unary(factorial)],
  ['pow', [2, 2, (base, exponent) => base.power(exponent)]],
  ['sqrt', unary((value) => value.power(HALF))],
  ['cbrt', unary(odd((value) => value.power(new Quantity(1n, 3n))))],
  ['exp', unary(exponential)],
  ['ln', unary(logarithm)],
  ['log', [2, 2, (value, base) => logarithm(value).over(logarithm(base))]],
  ['log10', unary((value) => logarithm(value).over(logarithm(TEN)))],
  ['log2', unary((value) => logarithm(value).over(logarithm(new Quantity(2n))))],
  ['sin', unary(wave('sin'))],
  ['cos', unary(wave('cos'))],
  ['tan', unary((angle) => wave('sin')(angle).over(wave('cos')(angle)))],
  ['asin', unary(approximate((value) => value.asin()))],
  ['acos', unary(approximate((value) => value.acos()))],
  ['atan', unary(approximate((value) => value.atan()))],
]);

export const constants = new Map<string, () => Quantity>([
  ['pi', () => Quantity.approximately(Precise.acos(-1))],
  ['e', () => Quantity.approximately(Precise.exp(1))],
]);
