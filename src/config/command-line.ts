import { UsageError } from '../platform/errors.js';
import type { ProcessTarget } from '../platform/targets.js';

const PIECE = /(\s+)|'([^']*)'|"((?:\\"|\\\\(?=")|[^"])*)"|\\([ '"])|([^'"])/gy;

/**
 * Splits a command line into words. Quotes group, and nothing else is special: no variables, globs or pipes.
 * A backslash escapes only a quote or a space, so that Windows paths stay whole.
 */
export function splitCommandLine(text: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let read = 0;
  for (const [piece, space, single, double, escaped, plain] of text.matchAll(PIECE)) {
    read += piece.length;
    if (!space) word = (word ?? '') + (single ?? double?.replace(/\\(")|\\(\\)$/g, '$1$2') ?? escaped ?? plain);
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  if (read < text.length) throw new UsageError(`The quote at character ${read + 1} of the command is never closed.`);
  return word === undefined ? words : [...words, word];
}

/** As in a shell, `NAME=value` words before the program are its variables. */
export function commandOf(words: string[]): ProcessTarget {
  const env: Record<string, string> = {};
  const rest = [...words];
  for (const word of words) {
    const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(word) ?? [];
    if (!name) break;
    env[name] = value;
    rest.shift();
  }
  const [command = '', ...args] = rest;
  return { command, args, ...(rest.length < words.length && { env }) };
}
