import { appendFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { makePrivateFolder, readTextIfPresent, writeAtomically } from '../../platform/files.js';
import { homePath } from '../../platform/home.js';

const VERSION = 1;
const KEPT_ENTRIES = 1000;
const MAX_SAVED_CHARACTERS = 20_000;

const file = (): string => homePath('data', 'history.jsonl');
/** The line break comes first, so that a line torn by a kill cannot spoil the next. */
const record = (text: string): string => `\n${JSON.stringify({ version: VERSION, text })}`;

function parse(line: string): string[] {
  try {
    const { version, text } = JSON.parse(line);
    return version === VERSION && typeof text === 'string' ? [text] : [];
  } catch {
    return [];
  }
}

/** What was typed at the prompt, oldest first. A file that cannot be used is reported once, and costs only that. */
export class TypedHistory {
  entries: string[] = [];
  #saves: boolean;
  readonly #onError: (error: unknown) => void;

  private constructor(saves: boolean, onError: (error: unknown) => void) {
    this.#saves = saves;
    this.#onError = onError;
  }

  static async load(saves: boolean, onError: (error: unknown) => void): Promise<TypedHistory> {
    const history = new TypedHistory(saves, onError);
    try {
      const all = (readTextIfPresent(file()) ?? '').split('\n').flatMap(parse);
      history.entries = all.slice(-KEPT_ENTRIES);
      if (saves && all.length > 2 * KEPT_ENTRIES) await writeAtomically(file(), history.entries.map(record).join(''));
    } catch (error) {
      history.#giveUp(error);
    }
    return history;
  }

  add(text: string): void {
    if (text === this.entries.at(-1)) return;
    this.entries.push(text);
    if (!this.#saves || text.startsWith(' ') || text.length > MAX_SAVED_CHARACTERS) return;
    try {
      makePrivateFolder(dirname(file()));
      appendFileSync(file(), record(text), { mode: 0o600 });
    } catch (error) {
      this.#giveUp(error);
    }
  }

  #giveUp(error: unknown): void {
    this.#saves = false;
    this.#onError(error);
  }
}
