// Colours one line of code by what most languages share. It knows no grammar, so it can only ever miscolour.
import { dim, green, magenta, yellow } from './style.js';

const HASH_COMMENTS = /^(py|python|sh|bash|zsh|shell|rb|ruby|ya?ml|toml|r|dockerfile|powershell)$/;
const SLASH_COMMENTS = /^([cm]?[jt]sx?|javascript|typescript|jsonc?|java|kotlin|go|rs|rust|c|cpp|cs|csharp|swift|php)$/;
const KEYWORDS = `async await break case catch class const continue def do done elif else enum export false False fi finally
  fn for from func function if import in interface let new None null package private public pub return static struct
  switch then throw true True try type var while with yield SELECT FROM WHERE INSERT UPDATE DELETE JOIN CREATE`;

const piecesWith = (comment: string): RegExp =>
  new RegExp(
    String.raw`((?<!\S)${comment}.*)|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\b(\d+(?:\.\d+)?)\b|\b(?:${KEYWORDS.split(/\s+/).join('|')})\b`,
    'g',
  );

const LANGUAGES: [names: RegExp, pieces: RegExp][] = [
  [HASH_COMMENTS, piecesWith('#')],
  [SLASH_COMMENTS, piecesWith('//')],
  [/^(sql|lua)$/, piecesWith('--')],
];
const MAX_LINE_CHARACTERS = 1000;

export function highlight(line: string, language: string): string {
  const pieces = LANGUAGES.find(([names]) => names.test(language.toLowerCase()))?.[1];
  if (!pieces || line.length > MAX_LINE_CHARACTERS) return line;
  return line.replace(pieces, (piece, comment, string, number) =>
    (comment ? dim : string ? green : number ? yellow : magenta)(piece),
  );
}
