import { Decimal } from 'decimal.js';

const DEFAULT_MAX_DIGITS = 10_000;
const SHOWN_DIGITS = 30;
export const Precise = Decimal.clone({ precision: 150, rounding: Decimal.ROUND_HALF_UP, toExpPos: SHOWN_DIGITS });
/** The share of a value that rounding to 150 digits may have changed, with room to spare. */
const ROUNDING = new Precise('1e-145');
/** With a smaller error, a value that may be a whole number, 0 too, is taken for it. */
const NEGLIGIBLE = new Precise(`1e-${SHOWN_DIGITS}`);
const NONE = new Precise(0);

const maxDigits = (): number => Number(process.env.CALCULATOR_MAX_DIGITS) || DEFAULT_MAX_DIGITS;
const abs = (value: bigint): bigint => (value < 0n ? -value : value);
const floorOf = (top: bigint, bottom: bigint): bigint => top / bottom - (top % bottom < 0n ? 1n : 0n);
/** An upper bound that is cheap, since hexadecimal conversion is linear. */
const bitsOf = (value: bigint): number => abs(value).toString(16).length * 4;

/** The decimal logarithm of its size, and 0 for 0. */
function digitsOf(value: bigint): number {
  const size = Number(abs(value));
  return Number.isFinite(size) ? Math.log10(size || 1) : (bitsOf(value) - 4) * Math.log10(2);
}

export function refuseBeyondLimit(digits: number): void {
  if (!(digits <= maxDigits())) {
    throw new RangeError(`A number in it would have more than ${maxDigits()} digits (setting: CALCULATOR_MAX_DIGITS).`);
  }
}

export const tooFewDigits = (): Error =>
  new RangeError(
    `This needs more than the ${Precise.precision} digits to which pi, roots and the like are worked out.`,
  );

/** A fraction, so that `1/3*3` is 1. Once a root or the like goes into it, it also knows how far off it may be. */
export class Quantity {
  readonly numerator: bigint;
  readonly denominator: bigint;
  /** The most by which the true value can differ. */
  readonly error: Decimal;

  constructor(numerator: bigint, denominator = 1n, error = NONE) {
    if (denominator === 0n) throw new RangeError('Division by zero.');
    const whole = numerator % denominator === 0n;
    this.numerator = whole ? numerator / denominator : denominator < 0n ? -numerator : numerator;
    this.denominator = whole ? 1n : abs(denominator);
    this.error = error;
    refuseBeyondLimit(Math.max(digitsOf(this.numerator), digitsOf(this.denominator)));
  }

  /** Reads decimal notation, such as `-1.5e-3`. */
  static parse(text: string, error = NONE): Quantity {
    const [mantissa = '', exponent = '0'] = text.toLowerCase().split('e');
    const shift = Number(exponent) - (mantissa.split('.')[1]?.length ?? 0);
    refuseBeyondLimit(Math.abs(shift));
    const [digits, scale] = [BigInt(mantissa.replace('.', '')), 10n ** BigInt(Math.abs(shift))];
    return shift < 0 ? new Quantity(digits, scale, error) : new Quantity(digits * scale, 1n, error);
  }

  /** What is no larger than its error, as `sqrt(2)^2 - 2` or `sin(pi)` is, counts as 0. */
  static approximately(value: Decimal, error = NONE): Quantity {
    if (value.isNaN()) throw new RangeError('The result is not a real number.');
    if (value.abs().lte(error)) return new Quantity(0n, 1n, error.plus(value.abs()));
    refuseBeyondLimit(Math.abs(value.e));
    return Quantity.parse(value.toExponential(), error.plus(value.abs().times(ROUNDING)));
  }

  /** Works out a smooth function, and finds its error by moving each argument as far as that may be off. */
  static through(work: (...values: Decimal[]) => Decimal, ...args: Quantity[]): Quantity {
    const centres = args.map((arg) => arg.toDecimal());
    const value = work(...centres);
    let error = NONE;
    for (const [index, arg] of args.entries()) {
      const centre = centres[index] as Decimal;
      const fits = centre.times(String(arg.denominator)).eq(String(arg.numerator)) && centre.sd() < SHOWN_DIGITS;
      if (arg.exact && fits) continue;
      const reach = arg.error.plus(centre.abs().times(ROUNDING));
      const ends = [centre.minus(reach), centre.plus(reach)].map((end) => work(...centres.with(index, end)));
      // An end may lie outside the function's domain, as it does for acos(sin(pi/2)).
      const changes = ends.filter((end) => !end.isNaN()).map((end) => end.minus(value).abs());
      error = error.plus(Precise.max(0, ...changes));
    }
    if (value.isFinite() && !error.isFinite()) throw tooFewDigits();
    return Quantity.approximately(value, error);
  }

  get exact(): boolean {
    return this.error.isZero();
  }

  get isSharp(): boolean {
    return this.error.lt(NEGLIGIBLE);
  }

  get isWhole(): boolean {
    return this.denominator === 1n;
  }

  get sign(): number {
    return Math.sign(Number(this.numerator));
  }

  toDecimal(): Decimal {
    return new Precise(String(this.numerator)).div(String(this.denominator));
  }

  negated(): Quantity {
    return new Quantity(-this.numerator, this.denominator, this.error);
  }

  plus(other: Quantity): Quantity {
    const sum = this.numerator * other.denominator + other.numerator * this.denominator;
    return new Quantity(sum, this.denominator * other.denominator, this.error.plus(other.error)).#trimmed();
  }

  minus(other: Quantity): Quantity {
    return this.plus(other.negated());
  }

  times(other: Quantity): Quantity {
    const error =
      this.exact && other.exact
        ? NONE
        : this.error.times(other.#size().plus(other.error)).plus(other.error.times(this.#size()));
    return new Quantity(this.numerator * other.numerator, this.denominator * other.denominator, error).#trimmed();
  }

  over(other: Quantity): Quantity {
    if (other.exact) return this.times(new Quantity(other.denominator, other.numerator));
    const least = other.#size().minus(other.error);
    if (least.lte(0)) throw new RangeError('Division by zero, or by a number too small to tell from zero.');
    return this.times(new Quantity(other.denominator, other.numerator, other.error.div(least).div(other.#size())));
  }

  floor(): Quantity {
    const below = floorOf(this.numerator, this.denominator);
    if (this.exact) return new Quantity(below);
    // log(1000, 10) may come out a hair under 3.
    const near = [below, below + 1n].find((whole) => this.minus(new Quantity(whole)).sign === 0);
    if (near === undefined) return new Quantity(below);
    return new Quantity(near, 1n, this.isSharp ? this.error : this.error.plus(1));
  }

  /** Exact where it can be: for whole exponents, and for roots that come out even. */
  power(exponent: Quantity): Quantity {
    if (this.sign === 0 && exponent.sign < 0) throw new RangeError('Division by zero.');
    const times = abs(exponent.numerator);
    if (exponent.isWhole && exponent.exact && this.exact) {
      const digitsEach = Math.max(digitsOf(this.numerator), digitsOf(this.denominator));
      if (digitsEach === 0 || digitsEach * Number(times) <= maxDigits()) {
        const [top, bottom] = [this.numerator ** times, this.denominator ** times];
        return exponent.sign < 0 ? new Quantity(bottom, top) : new Quantity(top, bottom);
      }
    }
    // Such a power takes long, only to be too large or to have no digit right.
    if (exponent.#size().gt(1e25)) refuseBeyondLimit(Number.POSITIVE_INFINITY);
    const result = Quantity.through((base, by) => base.pow(by), this, exponent);
    if (result.exact && this.sign !== 0) refuseBeyondLimit(Number.POSITIVE_INFINITY);
    return (this.exact && exponent.exact && this.#evenRoot(exponent, result.toDecimal())) || result;
  }

  #size(): Decimal {
    return this.toDecimal().abs();
  }

  /** Keeps a chain of rounded values from piling up digits that mean nothing. */
  #trimmed(): Quantity {
    if (this.exact) return this;
    const isLong = digitsOf(this.denominator) > 5 * Precise.precision;
    return isLong || this.#size().lte(this.error) ? Quantity.approximately(this.toDecimal(), this.error) : this;
  }

  #evenRoot({ numerator, denominator }: Quantity, value: Decimal): Quantity | undefined {
    if (denominator > 100n || abs(numerator) > 100n || denominator === 1n) return undefined;
    const candidate = Quantity.parse(value.toSD(Precise.precision - 20).toExponential());
    const [from, to] = numerator < 0n ? [this.denominator, this.numerator] : [this.numerator, this.denominator];
    const [p, q] = [abs(numerator), denominator];
    if (digitsOf(from * to) * Number(p) > maxDigits()) return undefined;
    return candidate.numerator ** q * to ** p === from ** p * candidate.denominator ** q ? candidate : undefined;
  }

  /** Every digit if they come to an end, else up to 30 that are known to be right, and a note. */
  toString(): string {
    const places = this.isWhole ? 0 : bitsOf(this.denominator);
    const scaled = this.numerator * 10n ** BigInt(places);
    if (this.exact && scaled % this.denominator === 0n) {
      return new Precise(`${scaled / this.denominator}e-${places}`).toFixed();
    }
    const value = this.toDecimal();
    const known = this.exact ? SHOWN_DIGITS : Math.min(SHOWN_DIGITS, value.e - this.error.e - 2);
    if (known > 0 && this.sign !== 0) return `${value.toSD(known)} (rounded to ${known} significant digits)`;
    if (!this.isSharp) throw tooFewDigits();
    return `0 (to within 1e${value.abs().plus(this.error).e + 1})`;
  }
}
