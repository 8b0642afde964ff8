// Measures and breaks styled text in terminal columns, where a Chinese character takes two.
import stringWidth from 'string-width';

const STYLE = String.raw`\x1b\[\d+m`;
const STYLES = new RegExp(STYLE, 'g');
/** A style code, or a character with all that joins it. `Intl.Segmenter` is quadratic on long text in Node 20. */
const CELL = new RegExp(String.raw`${STYLE}|\p{RI}{2}|.(?:[\p{M}\p{Emoji_Modifier}]|\u200d\p{ExtPict}?)*`, 'gsu');
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3000-\u303f\uff00-\uffef]/u;
const NEVER_FIRST = /[，。、；：！？）》」』】〉”’…%,.;:!?)\]}]/;
const NEVER_LAST = /[（《「『【〈“‘([{]/;
const MAX_REMEMBERED_WIDTHS = 20_000;
const widths = new Map<string, number>();

export const cellsOf = (text: string): string[] => text.match(CELL) ?? [];

export function cellWidth(cell: string): number {
  let width = widths.get(cell);
  if (width === undefined) {
    width = stringWidth(cell);
    if (widths.size < MAX_REMEMBERED_WIDTHS) widths.set(cell, width);
  }
  return width;
}

export const widthOf = (text: string): number => cellsOf(text).reduce((sum, cell) => sum + cellWidth(cell), 0);

export const pad = (text: string, width: number): string => text + ' '.repeat(Math.max(0, width - widthOf(text)));

function mayBreak(before: string, after: string): boolean {
  if (after === ' ') return false;
  if (before === ' ') return true;
  return (UNSPACED.test(before) || UNSPACED.test(after)) && !NEVER_FIRST.test(after) && !NEVER_LAST.test(before);
}

function breakLine(text: string, width: number, atWords: boolean): string[] {
  const cells = cellsOf(text);
  const lines: string[] = [];
  let [start, used, previous] = [0, 0, ''];
  let chance = { at: 0, used: 0 };
  for (const [at, cell] of cells.entries()) {
    const size = cellWidth(cell);
    if (size === 0) continue;
    if (atWords && previous && mayBreak(previous, cell)) chance = { at, used };
    previous = cell;
    if (atWords && cell === ' ' && used + size > width) {
      cells[at] = '';
      continue;
    }
    while (used > 0 && used + size > width) {
      const cut = chance.at > start ? chance : { at, used };
      const line = cells.slice(start, cut.at).join('');
      lines.push(atWords ? line.trimEnd() : line);
      start = cut.at;
      used -= cut.used;
    }
    used += size;
  }
  lines.push(cells.slice(start).join(''));
  return lines;
}

/** The code that ends the style that `code` starts or ends. */
function endOf(code: number): number {
  if (code >= 30) return 39;
  return code > 20 ? code : Math.max(22, code + 20);
}

/** Ends each line's styles and starts them again on the next, so that lines can be indented and shown alone. */
function sealStyles(lines: string[]): string[] {
  const open = new Map<number, string>();
  return lines.map((line) => {
    const carried = [...open.values()].join('');
    for (const style of line.match(STYLES) ?? []) {
      const code = Number(style.slice(2, -1));
      if (code === 0) open.clear();
      else if (code === endOf(code)) open.delete(code);
      else open.set(endOf(code), style);
    }
    return carried + line + [...open.keys()].map((end) => `\x1b[${end}m`).join('');
  });
}

/** Breaks prose between words, or between Chinese characters. */
export function wrap(text: string, width: number): string[] {
  return sealStyles(text.split('\n').flatMap((line) => breakLine(line, width, true)));
}

/** Breaks code and data at the margin, keeping every space. */
export function wrapExactly(text: string, width: number): string[] {
  return sealStyles(text.split('\n').flatMap((line) => breakLine(line, width, false)));
}

/** One line, cut with an ellipsis if it is too wide. */
export function truncate(text: string, width: number): string {
  const head = text.slice(0, Math.max(width, 1) * 32);
  if (head.length === text.length && widthOf(head) <= width) return text;
  return `${wrapExactly(head, width - 1)[0]}…`;
}

/** Puts `marker` before the first line and aligns the others under its text. */
export function hang(marker: string, lines: string[]): string[] {
  const indent = ' '.repeat(widthOf(marker));
  return lines.map((line, index) => (index === 0 ? marker + line : line && indent + line));
}

export const wrapUnder = (marker: string, text: string, width: number): string[] =>
  hang(marker, wrap(text, width - widthOf(marker)));
