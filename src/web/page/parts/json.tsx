import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { stringifyJson } from '../../../platform/json.js';
import { t } from '../words.js';
import { CopyButton, saveFile } from './basics.js';

/** Laying out text is slow, so long text comes in steps, and only the first is coloured. */
const FIRST_CHARS = 20_000;
const MOST_CHARS = 1_000_000;
const TOKEN = /("(?:[^"\\]|\\.)*"?:?|-?\d[\d.eE+-]*|true|false|null)/;
const INVISIBLE = /[\p{DI}\p{Zl}\p{Zp}\u007f-\u009f]/gu;

const spelled = (hidden: string): string =>
  hidden.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

function coloured(json: string): (JSX.Element | string)[] {
  return json.split(TOKEN).map((token, index) => {
    if (index % 2 === 0) return token;
    return <span class={token[0] !== '"' ? 'literal' : token.endsWith('":') ? 'key' : 'string'}>{token}</span>;
  });
}

export function TextBlock({ text, json, whole }: { text: string; json?: boolean; whole?: boolean }): JSX.Element {
  const [limit, setLimit] = useState(whole ? Infinity : FIRST_CHARS);
  const content = useMemo(() => {
    const start = text.slice(0, FIRST_CHARS);
    return [json ? coloured(start) : start, text.slice(FIRST_CHARS, limit)];
  }, [text, json, limit]);
  return (
    <div class="copyable">
      <pre class="block">{content}</pre>
      <CopyButton text={text} />
      {text.length > limit && (
        <p class="row muted">
          {t('{count} more characters', { count: text.length - limit })}
          {limit < MOST_CHARS && (
            <button type="button" onClick={() => setLimit(MOST_CHARS)}>
              {t('Show more')}
            </button>
          )}
          <button type="button" onClick={() => saveFile(json ? 'value.json' : 'value.txt', [text])}>
            {t('Save as a file')}
          </button>
        </p>
      )}
    </div>
  );
}

/** `exact` is for what the user approves: nothing is left out, and invisible characters are spelled out. */
export function Json({ value, exact }: { value: unknown; exact?: boolean }): JSX.Element {
  const text = useMemo(() => {
    const json = stringifyJson(value ?? null, 2);
    return exact ? json.replace(INVISIBLE, spelled) : json;
  }, [value, exact]);
  return <TextBlock text={text} json whole={exact} />;
}

/** JSON text laid out anew with every token as it was written, so that no number is rounded. */
function indented(json: string): string {
  let depth = 0;
  const newLine = (): string => `\n${'  '.repeat(Math.min(depth, 40))}`;
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[{[]\s*[}\]]|[{}[\],:]|\s+/g, (token) => {
    if (token === '{' || token === '[') depth++;
    if (token === '}' || token === ']') depth--;
    if (token === '{' || token === '[' || token === ',') return token + newLine();
    if (token === '}' || token === ']') return newLine() + token;
    return token === ':' ? ': ' : token.trim();
  });
}

function asJson(text: string): string | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  try {
    JSON.parse(text);
    return indented(text);
  } catch {
    return undefined;
  }
}

/** Text as it is, or laid out and coloured if it is JSON. */
export function TextOrJson({ text }: { text: string }): JSX.Element {
  const json = useMemo(() => asJson(text), [text]);
  return <TextBlock text={json ?? text} json={json !== undefined} />;
}
