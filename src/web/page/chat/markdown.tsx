// A model's Markdown as elements. No HTML is ever made: tags stay text, and an image is only a link.
import { decodeHTMLStrict } from 'entities/decode';
import { Lexer, type MarkedToken, type Token, Tokenizer, type Tokens } from 'marked';
import type { ComponentChildren, JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { TextBlock } from '../parts/json.js';

const BOLD = /^\*\*([^\s*](?:[^*\n]*[^\s*])?)\*\*(?!\*)/;

/** CommonMark wants a space beside bold text that starts or ends with punctuation, and Chinese has no spaces. */
class ChineseTokenizer extends Tokenizer {
  override emStrong(source: string, masked: string, before = ''): Tokens.Em | Tokens.Strong | undefined {
    const [raw, text] = BOLD.exec(source) ?? [];
    if (!raw || !text || !/\p{scx=Han}/u.test(before + source.slice(0, raw.length + 1))) {
      return super.emStrong(source, masked, before);
    }
    return { type: 'strong', raw, text, tokens: this.lexer.inlineTokens(text) };
  }
}

const lex = (text: string): Token[] => Lexer.lex(text, { gfm: true, breaks: true, tokenizer: new ChineseTokenizer() });

const all = (tokens: Token[] = []): ComponentChildren => tokens.map((token) => element(token as MarkedToken));

function link(href: string, content: ComponentChildren): ComponentChildren {
  if (!/^https?:\/\//i.test(href)) return content;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {content}
    </a>
  );
}

function table({ header, rows }: Tokens.Table): JSX.Element {
  const cells = (row: Tokens.TableCell[], Cell: 'th' | 'td'): JSX.Element => (
    <tr>
      {row.map(({ tokens, align }, index) => (
        <Cell key={index} data-align={align}>
          {all(tokens)}
        </Cell>
      ))}
    </tr>
  );
  return (
    <table>
      <thead>{cells(header, 'th')}</thead>
      <tbody>{rows.map((row) => cells(row, 'td'))}</tbody>
    </table>
  );
}

function element(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'space':
    case 'def':
      return null;
    case 'text':
      return token.tokens ? all(token.tokens) : decodeHTMLStrict(token.text);
    case 'escape':
      return token.text;
    case 'paragraph':
      return <p>{all(token.tokens)}</p>;
    case 'heading':
      return token.depth < 3 ? <h2>{all(token.tokens)}</h2> : <h3>{all(token.tokens)}</h3>;
    case 'strong':
    case 'em':
    case 'del':
    case 'blockquote':
      return <token.type>{all(token.tokens)}</token.type>;
    case 'br':
    case 'hr':
      return <token.type />;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'code':
      return <TextBlock text={token.text} json={token.lang === 'json'} />;
    case 'list':
      return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case 'list_item':
      return <li>{all(token.tokens)}</li>;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'link':
      return link(token.href, all(token.tokens));
    case 'image':
      return link(token.href, `[${token.text || token.href}]`);
    case 'table':
      return table(token);
    default:
      return token.raw;
  }
}

export function Markdown({ text }: { text: string }): JSX.Element {
  return <div class="markdown">{useMemo(() => all(lex(text)), [text])}</div>;
}
