import { Precise, Quantity, refuseBeyondLimit, tooFewDigits } from './quantity.js';

type Unary = (value: Quantity) => Quantity;
type Operation = [fewest: number, most: number, apply: (first: Quantity, ...rest: Quantity[]) => Quantity];

const MAX_ANGLE = 1e15;
const ONE = new Quantity(1n);
const HALF = new Quantity(1n, 2n);
const TEN = new Quantity(10n);

/** Extends a function of positive numbers to negative ones, by symmetry. */
const odd =
  (work: Unary): Unary =>
  (value) =>
    value.sign < 0 ? work(value.negated()).negated() : work(value);
const magnitude: Unary = (value) => (value.sign < 0 ? value.negated() : value);
const unary = (work: Unary): Operation => [1, 1, work];

function logarithm(value: Quantity): Quantity {
  if (value.sign <= 0) throw new RangeError('A logarithm needs a number above 0.');
  const offset = value.minus(ONE);
  const distance = offset.toDecimal().abs();
  if (distance.gt(1e-60)) return Quantity.through((x) => x.ln(), value);
  // So near 1, rounding would lose the difference, which is itself the logarithm but for its square.
  return Quantity.approximately(offset.toDecimal(), offset.error.times(2).plus(distance.pow(2)));
}

function exponential(value: Quantity): Quantity {
  refuseBeyondLimit(value.toDecimal().abs().plus(value.error).toNumber() * Math.LOG10E);
  return Quantity.through((x) => x.exp(), value);
}

const wave =
  (name: 'sin' | 'cos'): Unary =>
  (angle) => {
    if (angle.toDecimal().abs().gt(MAX_ANGLE)) throw new RangeError('An angle must be within ±1e15 radians.');
    if (!angle.isSharp) throw tooFewDigits();
    return Quantity.through((x) => x[name](), angle);
  };

const arc =
  (name: 'asin' | 'acos'): Unary =>
  (value) => {
    if (magnitude(value).minus(ONE).sign > 0) throw new RangeError('The result is not a real number.');
    return Quantity.through((x) => x.clamp(-1, 1)[name](), value);
  };

function round(value: Quantity, places = new Quantity(0n)): Quantity {
  if (!places.isWhole) throw new RangeError('round needs a whole number of places.');
  const scale = TEN.power(places);
  return odd((positive) => positive.times(scale).plus(HALF).floor().over(scale))(value);
}

function factorial(value: Quantity): Quantity {
  if (!value.isWhole || !value.isSharp || value.sign < 0)
    throw new RangeError('factorial needs a whole number that is not negative.');
  let product = ONE;
  for (let factor = 2n; factor <= value.numerator; factor++) product = product.times(new Quantity(factor));
  return value.exact ? product : Quantity.approximately(product.toDecimal());
}

/** Of two values that cannot be told apart, either may be the extreme, so the doubt of both is kept. */
const extreme = (sign: number): Operation => [
  1,
  Number.POSITIVE_INFINITY,
  (...values) =>
    values.reduce((best, value) => {
      const lead = value.minus(best);
      if (lead.sign === 0) return best.plus(lead);
      return lead.sign === sign ? value : best;
    }),
];

export const functions = new Map<string, Operation>([
  ['abs', unary(magnitude)],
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
  ['asin', unary(arc('asin'))],
  ['acos', unary(arc('acos'))],
  ['atan', unary((value) => Quantity.through((x) => x.atan(), value))],
]);

export const constants = new Map<string, () => Quantity>([
  ['pi', () => Quantity.approximately(Precise.acos(-1))],
  ['e', () => Quantity.approximately(Precise.exp(1))],
]);
