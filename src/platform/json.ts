// JSON in which integers past 2^53 stay exact: they are read as, and written from, `bigint`.

const DEFAULT_MAX_DEPTH = 128;
/** BigInt conversion is quadratic, so an endless run of digits must not reach it. */
const MAX_INTEGER_DIGITS = 4096;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const POINT = 0x2e;
/** Models also write whole numbers with a fraction of zeros. */
const INTEGER = /^-?[1-9]\d*(?=(\.0+)?$)/;

type Span = [start: number, end: number, digits: string];

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Unguessable, so that no string in the data can pose as a number. */
const newMarker = (): string => `bigint-${crypto.randomUUID()}:`;

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39;

function isNumberPart(code: number): boolean {
  return isDigit(code) || code === POINT || (code | 0x20) === 0x65 || code === 0x2b || code === 0x2d;
}

/** Checks the nesting, and finds each integer that a `number` would round. */
function scan(text: string, maxDepth: number): Span[] | undefined {
  let spans: Span[] | undefined;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if ((code | 0x20) === 0x7b) {
      if (++depth > maxDepth) throw new SyntaxError(`JSON is nested more than ${maxDepth} deep (setting: maxDepth)`);
    } else if ((code | 0x20) === 0x7d) depth--;
    else if (code <= 0x39 && isNumberPart(code)) {
      const start = at;
      while (isDigit(text.charCodeAt(at + 1))) at++;
      const isShort = at - start < 15;
      if (text.charCodeAt(at + 1) === POINT) at++;
      while (isDigit(text.charCodeAt(at + 1))) at++;
      // Few digits before the point and no exponent: safe, however long the fraction.
      if (isShort && !isNumberPart(text.charCodeAt(at + 1))) continue;
      while (isNumberPart(text.charCodeAt(at + 1))) at++;
      const numeral = text.slice(start, at + 1);
      const digits = INTEGER.exec(numeral)?.[0];
      // `JSON.parse` reads `1e999` as infinity, which `JSON.stringify` then writes as null.
      if (digits === undefined && Math.abs(Number(numeral)) === Infinity) {
        throw new SyntaxError(`JSON holds a number too large to represent: ${numeral.slice(0, 40)}`);
      }
      if (digits === undefined || Number.isSafeInteger(Number(digits))) continue;
      if (digits.length > MAX_INTEGER_DIGITS) {
        throw new SyntaxError(`JSON holds an integer of more than ${MAX_INTEGER_DIGITS} digits`);
      }
      spans ??= [];
      spans.push([start, at + 1, digits]);
    }
  }
  return spans;
}

/** Throws a `SyntaxError` for malformed or over-deep text. */
export function parseJson(text: string, maxDepth: number = DEFAULT_MAX_DEPTH): unknown {
  const spans = scan(text, maxDepth);
  const rounded: unknown = JSON.parse(text);
  if (!spans) return rounded;

  const marker = newMarker();
  let marked = '';
  let copied = 0;
  for (const [start, end, digits] of spans) {
    marked += `${text.slice(copied, start)}"${marker}${digits}"`;
    copied = end;
  }
  return JSON.parse(marked + text.slice(copied), (_key, value: unknown) =>
    typeof value === 'string' && value.startsWith(marker) ? BigInt(value.slice(marker.length)) : value,
  );
}

export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch {
    // A bigint is the usual cause; any other fails again below.
    const marker = newMarker();
    const marked = JSON.stringify(value, (_key, item) => (typeof item === 'bigint' ? marker + item : item), indent);
    return marked.replace(new RegExp(`"${marker}(-?\\d+)"`, 'g'), '$1');
  }
}
