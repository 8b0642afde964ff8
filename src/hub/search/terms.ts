// Turns text into the words that the index matches. Tools and queries go through the same steps.
import { stemmer } from 'stemmer';
import { GLOSSARY } from './glossary.js';
import { STOP_WORDS } from './stop-words.js';

export interface Word {
  /** A stem, a Chinese word or a pair of characters. */
  term: string;
  /** Below 1 for numbers and fragments of words. */
  weight: number;
  /** The stems of its English, if it is in the glossary. */
  english?: readonly string[] | undefined;
}

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー`;
const LETTER = String.raw`(?:[a-zA-Z0-9]|(?![${UNSPACED}])[\p{L}\p{N}\p{M}])`;
/** A stretch of unspaced script, or a word or identifier. The bounds keep the work linear on any input. */
const RUNS = new RegExp(`[${UNSPACED}]{1,200}|${LETTER}(?:[_-]{0,2}${LETTER}){0,99}`, 'gu');
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, 'u');
/** The parts of `getHTTPStatus`, `list_URLs` or `utf8`. */
const PARTS = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[^\p{Lu}\p{N}_-]+|\p{N}+/gu;
const ACCENTS = /[\u0300-\u036f]/g;
/** In the segmenter's pieces. */
const LONGEST_GLOSSARY_WORD = 4;
const NUMBER_WEIGHT = 0.3;
/** For a lone character, or a pair that is no word. */
const FRAGMENT_WEIGHT = 0.4;
/** In letters: short words turn up inside longer ones by chance. */
const PIECE_COST = 2;
const SHORTEST_PIECE = 3;

let segmenter: Intl.Segmenter | undefined;

export const toRuns = (text: string): string[] => text.normalize('NFKC').match(RUNS) ?? [];

export const stemOf = (word: string): string => stemmer(word.normalize('NFD').replace(ACCENTS, '').normalize());

function spacedWords(run: string): Word[] {
  const parts = (run.match(PARTS) ?? []).map((part) => part.toLowerCase());
  const words = parts
    .filter((part) => part.length > 1 && !STOP_WORDS.has(part))
    .map((part): Word => ({ term: stemOf(part), weight: /^\d/.test(part) ? NUMBER_WEIGHT : 1 }));
  // `YouTube` must also match `youtube`, and `read_file` itself above all.
  if (parts.length > 1) words.push({ term: stemOf(parts.join('')), weight: 1 });
  return words;
}

/** Dictionary words, joined again where the glossary knows a longer one. */
function segment(run: string): string[] {
  segmenter ??= new Intl.Segmenter('zh', { granularity: 'word' });
  const segments = segmenter.segment(run);
  // An iterator would cost a second copy of the segmenter for each run.
  const ends: number[] = [];
  for (let end = 0; end < run.length; ends.push(end)) end += segments.containing(end)?.segment.length ?? 1;
  const words: string[] = [];
  for (let at = 0, start = 0; at < ends.length; ) {
    let last = Math.min(at + LONGEST_GLOSSARY_WORD, ends.length) - 1;
    while (last > at && !GLOSSARY.has(run.slice(start, ends[last]))) last--;
    words.push(run.slice(start, ends[last]));
    start = ends[last] as number;
    at = last + 1;
  }
  return words;
}

const englishStems = new Map<readonly string[], string[]>();

function withEnglish(term: string, weight: number): Word {
  const english = GLOSSARY.get(term);
  if (english && !englishStems.has(english)) englishStems.set(english, english.map(stemmer));
  return { term, weight, english: english && englishStems.get(english) };
}

/** Words, and also each pair of characters, since a segmenter cuts names and jargon one way here and another there. */
function unspacedWords(run: string): Word[] {
  const words: Word[] = [];
  let previous = '';
  for (const word of segment(run)) {
    if (STOP_WORDS.has(word)) {
      previous = '';
      continue;
    }
    const characters = [...word];
    words.push(withEnglish(word, characters.length > 1 ? 1 : FRAGMENT_WEIGHT));
    for (const character of characters) {
      if (previous && previous + character !== word) words.push(withEnglish(previous + character, FRAGMENT_WEIGHT));
      previous = character;
    }
  }
  return words;
}

export const wordsOf = (run: string): Word[] => (IS_UNSPACED.test(run) ? unspacedWords(run) : spacedWords(run));

/** The words inside a glued one, such as `weatherforecast`: cut so that the fewest known words explain the most. */
export function unglue(glued: string, isKnown: (term: string) => boolean): string[] {
  if (!/^[a-z]{6,30}$/.test(glued)) return [];
  const best = [{ score: 0, cuts: [0] }];
  for (let end = 1; end <= glued.length; end++) {
    let choice = best[end - 1] as (typeof best)[number];
    for (let start = end === glued.length ? 1 : 0; start <= end - SHORTEST_PIECE; start++) {
      const before = best[start] as (typeof best)[number];
      const score = before.score + end - start - PIECE_COST;
      if (score > choice.score && isKnown(stemmer(glued.slice(start, end)))) {
        choice = { score, cuts: [...before.cuts, start, end] };
      }
    }
    best.push(choice);
  }
  const { score, cuts } = best[glued.length] as (typeof best)[number];
  if (score < Math.max(2, glued.length / 6)) return [];
  const pieces = cuts.map((cut, at) => glued.slice(cut, cuts[at + 1]));
  return pieces.filter((piece) => piece.length >= SHORTEST_PIECE).map(stemmer);
}
