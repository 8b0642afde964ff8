// Turns whole Markdown blocks into styled lines.
import { decodeHTMLStrict } from 'entities/decode';
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { highlight } from './highlight.js';
import { bold, clean, cyan, dim, hasColor, italic, magenta, struck, underline } from './style.js';
import { drawTable } from './table.js';
import { hang, widthOf, wrap, wrapExactly } from './wrap.js';

/** Nesting stops where less than this is left of the line. */
const MIN_WIDTH = 12;
/** The lexer is slower than linear on some text, so a larger block is shown as written. */
const MAX_BLOCK_CHARACTERS = 50_000;
/** Strict Markdown sees no bold in `**注意：**这里`, which models write all the time. */
const BOLD_BESIDE_CHINESE = /(?<![\w)])\*\*(?=\S)([^*\n]*[^\s*])\*\*/g;

/** An entity can spell an escape character, so cleaning comes after decoding. */
const decoded = (text: string): string => clean(decodeHTMLStrict(text));

function inlineToken(token: MarkedToken): string {
  switch (token.type) {
    case 'strong':
      // Models make bold with stars. Underscores around one word are Python's, as in __init__.py.
      return /^__\w+__$/.test(token.raw) ? token.raw : bold(inline(token.tokens));
    case 'em':
      return italic(inline(token.tokens));
    case 'del':
      // A single tilde is a range, as in 20~25 and 3~5. Without styles, the tildes alone show what is struck.
      return token.raw.startsWith('~~') ? struck(`~~${inline(token.tokens)}~~`) : `~${inline(token.tokens)}~`;
    case 'codespan':
      return hasColor() ? cyan(clean(token.text)) : clean(token.raw);
    case 'br':
      return '\n';
    case 'link':
    case 'image': {
      const [label, target] = [inline(token.tokens), decoded(token.href)];
      if (!token.raw.includes('[')) return label;
      return token.text === token.href || !label ? underline(target) : `${underline(label)} ${dim(`(${target})`)}`;
    }
    case 'html':
      return /^<br\s*\/?>$/i.test(token.raw) ? '\n' : clean(token.raw);
    case 'checkbox':
      return '';
    case 'escape':
      return clean(token.text);
    case 'text':
      if (token.tokens) return inline(token.tokens);
      return decoded(token.raw).replace(BOLD_BESIDE_CHINESE, (_all, text: string) => bold(text));
    default:
      return clean(token.raw);
  }
}

function inline(tokens: Token[]): string {
  const shown = (tokens as MarkedToken[]).map((token, index) => {
    // Stars that follow an operand are arithmetic: 2*3*4 must not read as 234.
    const isProduct = token.raw.startsWith('*') && /[\da-z)]/i.test(tokens[index - 1]?.raw.at(-1) ?? '');
    return isProduct && /^\*+[\w(]/.test(token.raw) ? clean(token.raw) : inlineToken(token);
  });
  return shown.join('');
}

export const codeLabel = (language: string, width: number): string[] =>
  language ? wrapExactly(dim(`── ${clean(language)}`), width) : [];

export function codeLines(code: string, language: string, width: number): string[] {
  const lines = clean(code)
    .split('\n')
    .flatMap((line) => wrapExactly(highlight(line, language), width - 2));
  return lines.map((line) => line && `  ${line}`);
}

function listItem(item: Tokens.ListItem, width: number): string[] {
  const number = /^\s*(\d+[.)])/.exec(item.raw)?.[1];
  const box = item.task ? (item.checked ? '[x] ' : '[ ] ') : '';
  const marker = `${number ?? '•'} ${box}`;
  const room = width - widthOf(marker);
  if (room < MIN_WIDTH) return wrap(clean(item.raw.trim()), width);
  const lines = blocks(item.tokens, room, item.loose);
  return hang(dim(marker), lines.length > 0 ? lines : ['']);
}

function block(token: MarkedToken, width: number): string[] {
  switch (token.type) {
    case 'space':
    case 'checkbox':
      return [];
    case 'heading':
      if (!hasColor()) return wrap(`${'#'.repeat(token.depth)} ${inline(token.tokens)}`, width);
      return wrap(bold(token.depth <= 2 ? magenta(inline(token.tokens)) : inline(token.tokens)), width);
    case 'paragraph':
    case 'text':
      return wrap(inline(token.tokens ?? [token]), width);
    case 'code':
      return [...codeLabel(token.lang ?? '', width), ...codeLines(token.text, token.lang ?? '', width)];
    case 'list':
      return token.items.flatMap((item) => listItem(item, width));
    case 'blockquote':
      if (width - 2 < MIN_WIDTH) return wrap(clean(token.raw.trim()), width);
      return blocks(token.tokens, width - 2, true).map((line) => dim('│ ') + line);
    case 'table': {
      const [header, ...rows] = [token.header, ...token.rows].map((row) => row.map((cell) => inline(cell.tokens)));
      return drawTable({ header: header ?? [], rows, align: token.align }, width);
    }
    case 'hr':
      return [dim('─'.repeat(width))];
    default:
      return wrap(clean(token.raw.trimEnd()), width);
  }
}

function blocks(tokens: Token[], width: number, spaced: boolean): string[] {
  return (tokens as MarkedToken[])
    .map((token) => block(token, width))
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (spaced && index > 0 ? ['', ...lines] : lines));
}

export function renderMarkdown(source: string, width: number): string[] {
  try {
    if (source.length <= MAX_BLOCK_CHARACTERS) return blocks(new Lexer({ gfm: true }).lex(source), width, true);
  } catch {
    // Endless nesting overflows the lexer's stack; the text is still worth showing.
  }
  return wrap(clean(source.trimEnd()), width);
}
