import { eachTerm } from './terms.js';

/** An MCP tool, with the server that offers it if that is known. */
export interface SearchableTool {
  name: string;
  title?: string;
  description?: string;
  inputSchema?: unknown;
  server?: string;
  serverDescription?: string;
}

export interface SearchOptions {
  /** The most tools to return. Default 10. */
  limit?: number;
}

/** Finds tools by what they do. */
export class ToolIndex<T extends SearchableTool = SearchableTool> {
  readonly #tools: T[];
  readonly #postings = new Map<string, Map<number, number>>();

  constructor(tools: Iterable<T>) {
    this.#tools = [...tools];
    this.#tools.forEach((tool, id) => {
      eachTerm([tool.name, tool.name, tool.description, tool.server].join(' '), (term, weight) => {
        const counts = this.#postings.get(term) ?? new Map<number, number>();
        this.#postings.set(term, counts.set(id, (counts.get(id) ?? 0) + weight));
      });
    });
  }

  /** The tools that match, best first. */
  search(words: string, { limit = 10 }: SearchOptions = {}): T[] {
    const scores = new Map<number, number>();
    eachTerm(words, (term) => {
      const counts = this.#postings.get(term) ?? new Map<number, number>();
      const rarity = Math.log(1 + this.#tools.length / counts.size);
      for (const [id, count] of counts) scores.set(id, (scores.get(id) ?? 0) + (rarity * count) / (count + 1.2));
    });
    const ranked = [...scores].sort((a, b) => b[1] - a[1]);
    return ranked.slice(0, limit).map(([id]) => this.#tools[id] as T);
  }
}
