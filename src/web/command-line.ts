// A request as a command to paste into a shell. A server chose some of its words, so all of them stay text.
import { UsageError } from '../platform/errors.js';
import { isObject, stringifyJson } from '../platform/json.js';
import type { Params } from '../protocol/types.js';

/** A terminal may act on these, or hide what follows, whatever the quotes. */
const CONTROLS = /[^\P{Cc}\n]|\p{Bidi_Control}/gu;

function quote(word: string): string {
  if (word.search(CONTROLS) !== -1) throw new UsageError('This has control characters, which are unsafe to paste.');
  if (/^[\w./-][\w./:=-]*$/.test(word)) return word;
  if (process.platform === 'win32') return `'${word.replace(/['\u2018-\u201b]/g, '$&$&')}'`;
  // Unlike sh, fish reads a backslash before a quote or a backslash as an escape.
  return `'${word.replace(/'|\\(?=[\\']|$)/g, "'\\$&'")}'`;
}

function wordsOf(method: string, params: Params): { verb: string; subject: string[]; flags: string[] } {
  const given = isObject(params.arguments) ? params.arguments : {};
  if (method === 'resources/read') return { verb: 'read', subject: [String(params.uri)], flags: [] };
  if (method === 'prompts/get') {
    const pairs = Object.entries(given).map(([key, value]) => `${key}=${value}`);
    return { verb: 'prompt', subject: [String(params.name), ...pairs], flags: [] };
  }
  if (method !== 'tools/call') throw new UsageError(`No command sends ${method}.`);
  const json = stringifyJson(given).replace(
    CONTROLS,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return { verb: 'call', subject: [String(params.name)], flags: json === '{}' ? [] : ['--args', json] };
}

/** `server` is the words that name the server on a command line. */
export function commandLine(server: string[], method: string, params: Params): string {
  const { verb, subject, flags } = wordsOf(method, params);
  const rest = subject.some((word) => word.startsWith('-')) ? [...flags, '--', ...subject] : [...subject, ...flags];
  return ['tooldock', verb, ...server, ...rest].map(quote).join(' ');
}
