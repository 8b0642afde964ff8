// Measures and cuts text for a model or a list.

/** A rough count: about 3.5 characters of English or JSON to a token, and a little over one of Chinese. */
export const estimateTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / 3.5);

/** Latin letters and ideographs: next to each other, they never form one character. */
const STANDALONE_PAIR = /^[ -\u02ff\u4e00-\u9fff]{2}$/;
const LOOK_BACK = 64;
let graphemes: Intl.Segmenter | undefined;

/** The last position at or before `at` that splits no character, emoji sequences and accents included. */
export function characterBoundary(text: string, at: number): number {
  if (at <= 0) return 0;
  if (at >= text.length) return text.length;
  if (STANDALONE_PAIR.test(text.slice(at - 1, at + 1))) return at;
  graphemes ??= new Intl.Segmenter();
  const start = Math.max(0, at - LOOK_BACK);
  const index = graphemes.segment(text.slice(start, at + 2)).containing(at - start)?.index ?? 0;
  if (index > 0 || start === 0) return start + index;
  // An endless run of combining marks: keep code points whole, at least.
  return (text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at;
}

/** At most `maxChars` characters, ending in "…" if any were left out. */
export function clip(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${text.slice(0, characterBoundary(text, maxChars - 1))}…`;
}

export const oneLine = (text: string, maxChars: number = Infinity): string =>
  clip(
    text
      .slice(0, maxChars * 8)
      .replace(/\s+/g, ' ')
      .trim(),
    maxChars,
  );

/** The largest length to which texts of these lengths can be cut to fit `total`. Short ones leave room to long ones. */
export function fairLength(lengths: number[], total: number): number {
  let left = total;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return Math.max(0, share);
    left -= length;
  }
  return Number.POSITIVE_INFINITY;
}
