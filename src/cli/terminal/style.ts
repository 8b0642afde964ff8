import { oneLine as flattened } from '../../hub/text-size.js';
import { terminalText } from '../output.js';

export type Paint = (text: string) => string;

/** Such a terminal obeys no escape sequence. */
export const isDumb = (): boolean => process.env.TERM === 'dumb';

export const hasColor = (): boolean => !process.env.NO_COLOR && !isDumb();

function paint(open: number, close: number): Paint {
  const [start, end] = [`\x1b[${open}m`, `\x1b[${close}m`];
  // A nested style that ends with the same code must not end this one.
  return (text) => (text && hasColor() ? start + text.replaceAll(end, end + start) + end : text);
}

export const bold = paint(1, 22);
export const dim = paint(2, 22);
export const italic = paint(3, 23);
export const underline = paint(4, 24);
export const struck = paint(9, 29);
export const red = paint(31, 39);
export const green = paint(32, 39);
export const yellow = paint(33, 39);
export const magenta = paint(35, 39);
export const cyan = paint(36, 39);

/** Outside text, safe to measure and show. It must pass through here or `oneLine` before it is styled. */
export const clean = (text: string): string => terminalText(text).replaceAll('\t', '    ');

export const oneLine = (text: string): string => flattened(terminalText(text));
