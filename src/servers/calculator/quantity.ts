import { Decimal } from 'decimal.js';

const DEFAULT_MAX_DIGITS = 10_000;
const SHOWN_DIGITS = 30;
/** Roots and logarithms are worked out to 150 digits, of which the first 130 are trusted. */
export const TRUSTED_DIGITS = 130;
export const Precise = Decimal.clone({ precision: 150, rounding: Decimal.ROUND_HALF_UP, toExpPos: SHOWN_DIGITS });

const maxDigits = (): number => Number(process.env.CALCULATOR_MAX_DIGITS) || DEFAULT_MAX_DIGITS;
const abs = (value: bigint): bigint => (value < 0n ? -value : value);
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

/** A fraction, so that `1/3*3` is 1. It stops being `exact` once a root or the like goes into it. */
export class Quantity {
  readonly numerator: bigint;
  readonly denominator: bigint;
  readonly exact: boolean;

  constructor(numerator: bigint, denominator = 1n, exact = true) {
    if (denominator === 0n) throw new RangeError('Division by zero.');
    const whole = numerator % denominator === 0n;
    this.numerator = whole ? numerator / denominator : denominator < 0n ? -numerator : numerator;
    this.denominator = whole ? 1n : abs(denominator);
    this.exact = exact;
    refuseBeyondLimit(Math.max(digitsOf(this.numerator), digitsOf(this.denominator)));
  }

  /** Reads decimal notation, such as `-1.5e-3`. */
  static parse(text: string, exact = true): Quantity {
    const [mantissa = '', exponent = '0'] = text.toLowerCase().split('e');
    const shift = Number(exponent) - (mantissa.split('.')[1]?.length ?? 0);
    refuseBeyondLimit(Math.abs(shift));
    const [digits, scale] = [BigInt(mantissa.replace('.', '')), 10n ** BigInt(Math.abs(shift))];
    return shift < 0 ? new Quantity(digits, scale, exact) : new Quantity(digits * scale, 1n, exact);
  }

  static approximately(value: Decimal): Quantity {
    if (value.isNaN()) throw new RangeError('The result is not a real number.');
    refuseBeyondLimit(Math.abs(value.e));
    return Quantity.parse(value.toExponential(), false);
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
    return new Quantity(-this.numerator, this.denominator, this.exact);
  }

  plus(other: Quantity): Quantity {
    const own = this.numerator * other.denominator;
    const sum = own + other.numerator * this.denominator;
    const exact = this.exact && other.exact;
    // What is left when the trusted digits cancel, as in sqrt(2)^2 - 2, is rounding error.
    const isNoise = !exact && abs(sum) * 10n ** BigInt(TRUSTED_DIGITS) < abs(own);
    return new Quantity(isNoise ? 0n : sum, this.denominator * other.denominator, exact).#trimmed();
  }

  minus(other: Quantity): Quantity {
    return this.plus(other.negated());
  }

  times(other: Quantity): Quantity {
    return new Quantity(
      this.numerator * other.numerator,
      this.denominator * other.denominator,
      this.exact && other.exact,
    ).#trimmed();
  }

  over(other: Quantity): Quantity {
    return this.times(new Quantity(other.denominator, other.numerator, other.exact));
  }

  floor(): Quantity {
    const { numerator, denominator } = this.exact
      ? this
      : Quantity.approximately(this.toDecimal().toSD(TRUSTED_DIGITS));
    const truncated = numerator / denominator;
    return new Quantity(numerator % denominator < 0n ? truncated - 1n : truncated, 1n, this.exact);
  }

  /** Exact where it can be: for whole exponents, and for roots that come out even. */
  power(exponent: Quantity): Quantity {
    if (this.sign === 0 && exponent.sign < 0) throw new RangeError('Division by zero.');
    const times = abs(exponent.numerator);
    if (exponent.isWhole && this.exact) {
      const digitsEach = Math.max(digitsOf(this.numerator), digitsOf(this.denominator));
      if (digitsEach === 0 || digitsEach * Number(times) <= maxDigits()) {
        const [top, bottom] = [this.numerator ** times, this.denominator ** times];
        return exponent.sign < 0
          ? new Quantity(bottom, top, exponent.exact)
          : new Quantity(top, bottom, exponent.exact);
      }
    }
    const [base, by] = [this.toDecimal(), exponent.toDecimal()];
    // The base is rounded, and the exponent magnifies that error.
    if (by.abs().gt(1e25)) refuseBeyondLimit(Number.POSITIVE_INFINITY);
    const value = base.pow(by);
    if (value.isZero() && this.sign !== 0) refuseBeyondLimit(Number.POSITIVE_INFINITY);
    const result = Quantity.approximately(value);
    return (this.exact && exponent.exact && this.#evenRoot(exponent, value)) || result;
  }

  /** Keeps a long chain of rounded values from piling up digits that mean nothing. */
  #trimmed(): Quantity {
    const isLong = !this.exact && digitsOf(this.denominator) > 3 * Precise.precision;
    return isLong ? Quantity.approximately(this.toDecimal()) : this;
  }

  #evenRoot({ numerator, denominator }: Quantity, value: Decimal): Quantity | undefined {
    const short = value.toSD(TRUSTED_DIGITS);
    if (denominator > 100n || abs(numerator) > 100n || denominator === 1n) return undefined;
    const candidate = Quantity.parse(short.toExponential());
    const [from, to] = numerator < 0n ? [this.denominator, this.numerator] : [this.numerator, this.denominator];
    const [p, q] = [abs(numerator), denominator];
    if (digitsOf(from * to) * Number(p) > maxDigits()) return undefined;
    return candidate.numerator ** q * to ** p === from ** p * candidate.denominator ** q ? candidate : undefined;
  }

  /** Every digit if they come to an end, else 30 of them and a note. */
  toString(): string {
    const places = this.isWhole ? 0 : bitsOf(this.denominator);
    const scaled = this.numerator * 10n ** BigInt(places);
    if (this.exact && scaled % this.denominator === 0n) {
      return new Precise(`${scaled / this.denominator}e-${places}`).toFixed();
    }
    return `${this.toDecimal().toSD(SHOWN_DIGITS)} (rounded to ${SHOWN_DIGITS} significant digits)`;
  }
}
