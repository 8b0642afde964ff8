import type { SearchableTool } from './fields.js';
import { buildPostings } from './postings.js';
import { type Need, QueryReader } from './query.js';

export type { SearchableTool };

export interface SearchOptions {
  /** The most tools to return. Default 10. */
  limit?: number | undefined;
}

/** How many of the best matches compete for the first places by covering different needs. */
const SHORTLIST = 40;
/** What a need loses each time a better tool meets it in full. */
const MET_DISCOUNT = 0.2;
/** What meeting the same need with another term adds. */
const SECOND_MATCH = 0.3;

/** Calls `onMatch` once for each tool that meets the need. `scratch` is all zeros before and after. */
function eachMatch(need: Need, scratch: Float64Array, onMatch: (tool: number, score: number) => void): void {
  for (const [{ tools, strengths }, worth] of need) {
    for (let at = 0; at < tools.length; at++) {
      const tool = tools[at] as number;
      const score = worth * (strengths[at] as number);
      const before = scratch[tool] as number;
      scratch[tool] = Math.max(before, score) + SECOND_MATCH * Math.min(before, score);
    }
  }
  for (const { tools } of need.keys()) {
    for (const tool of tools) {
      if (scratch[tool] === 0) continue;
      onMatch(tool, scratch[tool] as number);
      scratch[tool] = 0;
    }
  }
}

/** The positions of the highest scores above zero, best first. */
function best(scores: Float64Array, count: number): number[] {
  const least = Math.max(scores.toSorted().at(-count) ?? 0, Number.MIN_VALUE);
  const tools: number[] = [];
  for (let tool = 0; tool < scores.length; tool++) if ((scores[tool] as number) >= least) tools.push(tool);
  return tools.sort((a, b) => (scores[b] as number) - (scores[a] as number)).slice(0, count);
}

/** Orders tools so that a need counts for less once a better tool has met it: a task with two steps gets both. */
function diversify(shortlist: number[], needs: Need[], scratch: Float64Array): number[] {
  const left = new Map(shortlist.map((tool) => [tool, [] as { need: { open: number; top: number }; score: number }[]]));
  for (const terms of needs) {
    const need = { open: 1, top: 0 };
    eachMatch(terms, scratch, (tool, score) => {
      need.top = Math.max(need.top, score);
      left.get(tool)?.push({ need, score });
    });
  }
  return shortlist.map(() => {
    let [chosen, most] = [0, -1];
    for (const [tool, matches] of left) {
      const gain = matches.reduce((sum, { need, score }) => sum + need.open * score, 0);
      if (gain > most) [chosen, most] = [tool, gain];
    }
    for (const { need, score } of left.get(chosen) ?? []) need.open *= 1 - (MET_DISCOUNT * score) / need.top;
    left.delete(chosen);
    return chosen;
  });
}

/** Finds tools by what they do, in English or Chinese. The index is fixed: make a new one when the tools change. */
export class ToolIndex<T extends SearchableTool = SearchableTool> {
  readonly #tools: T[];
  readonly #reader: QueryReader;

  constructor(tools: Iterable<T>) {
    this.#tools = [...tools];
    this.#reader = new QueryReader(buildPostings(this.#tools));
  }

  /** The tools that match, best first. */
  search(words: string, { limit = 10 }: SearchOptions = {}): T[] {
    const needs = this.#reader.read(words);
    const scores = new Float64Array(this.#tools.length);
    const scratch = new Float64Array(this.#tools.length);
    for (const need of needs) {
      eachMatch(need, scratch, (tool, score) => {
        (scores[tool] as number) += score;
      });
    }
    const ranked = best(scores, Math.max(limit, SHORTLIST));
    const ordered = [...diversify(ranked.slice(0, SHORTLIST), needs, scratch), ...ranked.slice(SHORTLIST)];
    return ordered.slice(0, limit).map((tool) => this.#tools[tool] as T);
  }
}
