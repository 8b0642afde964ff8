// Every client's variables are first rewritten in tooldock's syntax, which is then the only one to expand.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the syntax of config files

/** `braces` is `${X}` and its kin, `shell` adds `$X`, `bare` is `{env:X}`, and `none` has only literal text. */
export type VariableSyntax = 'braces' | 'shell' | 'bare' | 'none';

export interface Reference {
  kind: 'env' | 'file' | 'input' | 'place' | 'unknown';
  name: string;
  fallback?: string;
  /** As it was written. */
  source: string;
}

/** Before a brace, each pair of dollar signs is a literal one. The fallback may hold variables, one level deep. */
const REFERENCE = /(?<!\$)(\$+)\{(?:((?:[^${}]|\$(?!\{)|\$\{[^{}]*\})*)\})?/g;
const PLACES = /^(workspaceFolder|workspaceFolderBasename|workspaceRoot|cwd|userHome|pathSeparator|\/)$/;
const FOREIGN: Record<Exclude<VariableSyntax, 'braces'>, RegExp> = {
  shell:
    process.platform === 'win32'
      ? /\$\{([^{}]+)\}|\$([A-Za-z_]\w*)|%([A-Za-z_]\w*)%/g
      : /\$\{([^{}]+)\}|\$([A-Za-z_]\w*)/g,
  bare: /\{env:([^{}]+)\}|\{(file:[^{}]+)\}/g,
  none: /(?!)/g,
};

function parseReference(body: string): Reference {
  const source = `\${${body}}`;
  if (PLACES.test(body)) return { kind: 'place', name: body, source };
  const [, kind, name] = /^(file|input):(?!-)(.+)$/s.exec(body) ?? [];
  if (name) return { kind: kind as 'file' | 'input', name, source };
  const [, variable, fallback] = /^(?:env:)?([A-Za-z_][\w()]*)(?::-(.*))?$/s.exec(body) ?? [];
  return variable ? { kind: 'env', name: variable, fallback, source } : { kind: 'unknown', name: body, source };
}

/** The text as literal runs and references, in order. */
function split(text: string): (string | Reference)[] {
  const parts: (string | Reference)[] = [];
  let copied = 0;
  for (const match of text.matchAll(REFERENCE)) {
    const [whole, dollars = '', body] = match;
    parts.push(text.slice(copied, match.index) + '$'.repeat(dollars.length >> 1));
    const odd = dollars.length % 2 === 1;
    if (odd && body !== undefined) parts.push(parseReference(body));
    else parts.push(...(odd ? ['${'] : ['{', ...split(whole.slice(dollars.length + 1))]));
    copied = match.index + whole.length;
  }
  parts.push(text.slice(copied));
  return parts;
}

function join(parts: (string | Reference)[]): string {
  let text = '';
  let literal = '';
  for (const part of parts) {
    if (typeof part === 'string') literal += part;
    else {
      text += escapeText(`${literal}{`).slice(0, -1) + part.source;
      literal = '';
    }
  }
  return text + escapeText(literal);
}

/** A template that expands to exactly this text. */
export const escapeText = (text: string): string => text.replace(/(?<!\$)\$+(?=\{)/g, '$&$&');

/** Rewrites another client's text in tooldock's syntax. */
export function translate(text: string, syntax: VariableSyntax): string {
  if (syntax === 'braces') return text;
  const parts: (string | Reference)[] = [];
  let copied = 0;
  for (const match of text.matchAll(FOREIGN[syntax])) {
    parts.push(text.slice(copied, match.index), parseReference(match[1] ?? match[2] ?? match[3] ?? ''));
    copied = match.index + match[0].length;
  }
  return join([...parts, text.slice(copied)]);
}

/** Swaps references for other templates, leaving those for which `replace` returns nothing. */
export function rewrite(template: string, replace: (reference: Reference) => string | undefined): string {
  if (!template.includes('${')) return template;
  return join(
    split(template).flatMap((part) => (typeof part === 'string' ? part : split(replace(part) ?? part.source))),
  );
}

/** Values are never expanded again. As in a shell, a fallback also replaces an empty value. */
export function expand(template: string, lookUp: (reference: Reference) => string | undefined): string {
  if (!template.includes('${')) return template;
  const valueFor = (reference: Reference): string =>
    lookUp(reference) || (reference.fallback === undefined ? '' : expand(reference.fallback, lookUp));
  return split(template)
    .map((part) => (typeof part === 'string' ? part : valueFor(part)))
    .join('');
}

/** A copy of JSON data with each string changed. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)])) as T;
}
