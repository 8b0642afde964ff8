// The inverted index, scored as BM25F: a term's counts are weighted and summed over fields, and then saturate.
import { FIELDS, type Field, type SearchableTool } from './fields.js';
import { toRuns, unglue, type Word, wordsOf } from './terms.js';

/** BM25's k1. */
const SATURATION = 1.5;
const GLUED_WEIGHT = 0.5;

export interface Posting {
  /** Positions in the list of tools. */
  tools: number[];
  /** How much each of them is about the term, from 0 to 1. */
  strengths: number[];
  rarity: number;
}

/** A run of text, looked up once however often it occurs. */
interface Run {
  length: number;
  postings: Posting[];
  /** What the run adds to each of those. */
  weights: number[];
}

class Builder {
  readonly postings = new Map<string, Posting>();
  readonly #runs = new Map<string, Run>();
  /** The terms of prose, as against identifiers. */
  readonly #prose = new Set<string>();

  #posting(term: string): Posting {
    let posting = this.postings.get(term);
    if (!posting) {
      posting = { tools: [], strengths: [], rarity: 0 };
      this.postings.set(term, posting);
    }
    return posting;
  }

  #gluedWords(run: string): Word[] {
    const parts = run.split(/[_-]|(?<=[a-z])(?=[A-Z])|\d/).map((part) => part.toLowerCase());
    const inner = parts.flatMap((part) => unglue(part, (term) => this.#prose.has(term)));
    return inner.map((term) => ({ term, weight: GLUED_WEIGHT }));
  }

  #run(text: string, glued: boolean): Run {
    const key = glued ? ` ${text}` : text;
    let run = this.#runs.get(key);
    if (run) return run;
    const words = wordsOf(text);
    run = { length: words.reduce((sum, word) => sum + word.weight, 0), postings: [], weights: [] };
    for (const { term, weight, english } of glued ? [...words, ...this.#gluedWords(text)] : words) {
      run.postings.push(this.#posting(term));
      if (english) for (const stem of english) run.postings.push(this.#posting(stem));
      while (run.weights.length < run.postings.length) run.weights.push(weight);
      // Only Latin letters are ever glued.
      if (!glued && term < '{') this.#prose.add(term);
    }
    this.#runs.set(key, run);
    return run;
  }

  /** Each tool's runs in this field, with what one occurrence there counts for. */
  read(field: Field, tools: readonly SearchableTool[]): { runs: Run[]; weight: number }[] {
    const read = tools.map((tool) => {
      const texts = field.texts(tool).filter((text) => typeof text === 'string');
      const runs = toRuns(texts.join(' ')).map((text) => this.#run(text, field.glued ?? false));
      return { runs, length: runs.reduce((sum, run) => sum + run.length, 0) };
    });
    const filled = read.filter(({ length }) => length > 0);
    const average = filled.reduce((sum, { length }) => sum + length, 0) / filled.length || 1;
    const { weight, dilution } = field;
    return read.map(({ runs, length }) => ({ runs, weight: weight / (1 - dilution + (dilution * length) / average) }));
  }
}

function count({ tools, strengths }: Posting, tool: number, weight: number): void {
  const last = tools.length - 1;
  if (last >= 0 && tools[last] === tool) (strengths[last] as number) += weight;
  else {
    tools.push(tool);
    strengths.push(weight);
  }
}

function countRun({ postings, weights }: Run, tool: number, weight: number): void {
  for (let at = 0; at < postings.length; at++) count(postings[at] as Posting, tool, weight * (weights[at] as number));
}

/** Turns a posting's counts into strengths. */
function saturate(posting: Posting, toolCount: number): void {
  const { strengths } = posting;
  let users = 0;
  for (let at = 0; at < strengths.length; at++) {
    const counted = strengths[at] as number;
    // A passing mention, as in a parameter's description, makes a term only a little more common.
    users += Math.min(1, 0.25 + counted);
    strengths[at] = counted / (counted + SATURATION);
  }
  posting.rarity = Math.log(1 + (toolCount - users + 0.5) / (users + 0.5));
}

export function buildPostings(tools: readonly SearchableTool[]): Map<string, Posting> {
  const builder = new Builder();
  const fields = FIELDS.map((field) => builder.read(field, tools));
  for (let tool = 0; tool < tools.length; tool++) {
    for (const field of fields) {
      const { runs, weight } = field[tool] as (typeof field)[number];
      for (const run of runs) countRun(run, tool, weight);
    }
  }
  for (const posting of builder.postings.values()) saturate(posting, tools.length);
  return builder.postings;
}
