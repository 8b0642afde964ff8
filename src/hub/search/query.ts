// Reads a query as a set of needs, each of which several terms can meet.
import { distance } from 'fastest-levenshtein';
import type { Posting } from './postings.js';
import { WEAK_WORDS } from './stop-words.js';
import { stemOf, toRuns, unglue, type Word, wordsOf } from './terms.js';
import { subjects, synonyms } from './thesaurus.js';

/** The terms that answer to one word of the query, and what a full match of each is worth. */
export type Need = Map<Posting, number>;

const WEAK_TERMS = new Set(WEAK_WORDS.map(stemOf));
/** What each kind of match is worth, where the word itself is worth 1. */
const SHARE = {
  translation: 0.9,
  lookalike: 0.7,
  synonym: 0.6,
  subject: 0.6,
  slip: 0.5,
  gluedPart: 0.4,
  insideValue: 0.4,
  weakWord: 0.3,
};
/** The fewest letters that make two terms look alike. */
const SHORTEST = { prefix: 4, sharedStart: 6, slip: 5 };
/** Lookalikes are sought among the terms that begin with the same letters. */
const BUCKET_LETTERS = 3;

/** A value in a query says what kind of tool is wanted, while its own words say little. */
const VALUES: [pattern: RegExp, kind: string][] = [
  [/https?:\/\/[!-~]+/gi, 'url'],
  [/(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]+/g, 'email'],
  [/(?<![\w./\\~-])(?:[a-z]:|[.~\w-]*)(?:[/\\][\w.-]+)+\.[a-z]\w{0,4}\b/gi, 'file'],
  [/(?<![\w./\\~-])(?:[a-z]:|~|\.{0,2})(?:[/\\][\w.-]+){2,}/gi, 'path'],
];

function queryWords(query: string): Word[] {
  const words: Word[] = [];
  const add = (text: string, share: number): void => {
    for (const word of toRuns(text).flatMap(wordsOf)) words.push({ ...word, weight: word.weight * share });
  };
  let prose = query;
  for (const [pattern, kind] of VALUES) {
    prose = prose.replace(pattern, (value) => {
      add(value.replace(/^https?:\/\/(www\.)?/i, ''), SHARE.insideValue);
      return ` ${kind} `;
    });
  }
  add(prose, 1);
  return words;
}

export class QueryReader {
  readonly #postings: ReadonlyMap<string, Posting>;
  readonly #byStart = new Map<string, string[]>();

  constructor(postings: ReadonlyMap<string, Posting>) {
    this.#postings = postings;
    for (const term of postings.keys()) {
      if (!/^\p{Ll}{3}/u.test(term)) continue;
      const start = term.slice(0, BUCKET_LETTERS);
      const terms = this.#byStart.get(start);
      if (terms) terms.push(term);
      else this.#byStart.set(start, [term]);
    }
  }

  /** Terms spelt nearly like this one: abbreviations, forms that the stemmer leaves apart, and typing slips. */
  *#lookalikes(term: string): Generator<[string, number]> {
    const mayBeSlip = term.length >= SHORTEST.slip && !this.#postings.has(term);
    for (const other of this.#byStart.get(term.slice(0, BUCKET_LETTERS)) ?? []) {
      const [shorter, longer] = [Math.min(term.length, other.length), Math.max(term.length, other.length)];
      let shared = BUCKET_LETTERS;
      while (shared < shorter && term[shared] === other[shared]) shared++;
      if (shared >= (shared === shorter ? SHORTEST.prefix : SHORTEST.sharedStart))
        yield [other, (SHARE.lookalike * shared) / longer];
      else if (mayBeSlip && longer - shorter <= 1 && distance(term, other) === 1) yield [other, SHARE.slip];
    }
  }

  #need({ term, english = [] }: Word, weight: number): Need {
    const need: Need = new Map();
    // A stand-in is worth no more than the word itself, however rare it is.
    const ceiling = this.#postings.get(term)?.rarity ?? Infinity;
    const offer = (other: string, share: number): void => {
      const posting = this.#postings.get(other);
      if (!posting) return;
      const worth = weight * share * Math.min(posting.rarity, ceiling);
      need.set(posting, Math.max(need.get(posting) ?? 0, worth));
    };
    offer(term, 1);
    for (const meaning of english.length > 0 ? english : [term]) {
      offer(meaning, SHARE.translation);
      for (const other of synonyms.get(meaning) ?? []) offer(other, SHARE.synonym);
      for (const other of subjects.get(meaning) ?? []) offer(other, SHARE.subject);
      for (const [other, share] of this.#lookalikes(meaning)) offer(other, share);
    }
    if (!this.#postings.has(term)) {
      for (const part of unglue(term, (other) => this.#postings.has(other))) offer(part, SHARE.gluedPart);
    }
    return need;
  }

  read(query: string): Need[] {
    const counted = new Map<string, Word>();
    for (const word of queryWords(query)) {
      const before = counted.get(word.term)?.weight ?? 0;
      counted.set(word.term, { ...word, weight: before + word.weight });
    }
    return Array.from(counted.values(), (word) => {
      const isWeak = (word.english ?? [word.term]).every((term) => WEAK_TERMS.has(term));
      const weight = word.weight > 1 ? Math.sqrt(word.weight) : word.weight;
      return this.#need(word, isWeak ? weight * SHARE.weakWord : weight);
    }).filter((need) => need.size > 0);
  }
}
