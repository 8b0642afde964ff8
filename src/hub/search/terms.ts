// Turns text into the terms that the index matches. Tools and queries go through the same steps.
import { stemmer } from 'stemmer';
import { STOP_WORDS } from './stop-words.js';

export type OnTerm = (term: string, weight: number) => void;

const RUNS =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー]+|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}\p{M}])+/gu;
const UNSPACED = /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー]/u;
const PARTS = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[^\p{Lu}\p{N}]+|\p{N}+/gu;

export function eachTerm(text: string, onTerm: OnTerm): void {
  for (const run of text.normalize('NFKC').match(RUNS) ?? []) {
    if (UNSPACED.test(run)) {
      for (let at = 0; at < Math.max(1, run.length - 1); at++) onTerm(run.slice(at, at + 2), 1);
      continue;
    }
    for (const part of run.match(PARTS) ?? []) {
      const word = part.toLowerCase();
      if (!STOP_WORDS.has(word)) onTerm(stemmer(word), 1);
    }
  }
}
