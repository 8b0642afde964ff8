import { stringifyJson } from '../platform/json.js';
import type { ServerDescription } from '../rpc/connection.js';
import type { Fingerprint } from './fingerprint.js';
import { type Failure, ListCache, type Remembered } from './list-cache.js';
import { type Lists, NO_LISTS } from './lists.js';

const HOUR = 3_600_000;

const same = (a: unknown, b: unknown): boolean => stringifyJson(a) === stringifyJson(b);

/** What is known of one server, in this process and, where it can be cached, on disk. */
export class ServerMemory {
  readonly #cache: ListCache | undefined;
  readonly #known: Remembered;
  #unsaved = false;

  constructor(fingerprint: Fingerprint, cached: boolean) {
    this.#cache = cached && fingerprint.revision !== undefined ? new ListCache(fingerprint) : undefined;
    this.#known = this.#cache?.read() ?? {};
  }

  get lists(): Lists | undefined {
    return this.#known.lists;
  }

  get description(): ServerDescription | undefined {
    return this.#known.description;
  }

  get failure(): Failure | undefined {
    return this.#known.failure;
  }

  get isDayOld(): boolean {
    return Date.now() - (this.#known.listedAt ?? 0) > 24 * HOUR;
  }

  /** Returns whether anything changed. Lists that did not keep their identity. */
  learnLists(part: Partial<Lists>): boolean {
    const { lists } = this.#known;
    const changed = Object.entries(part).filter(([name, list]) => !lists || !same(list, lists[name as keyof Lists]));
    if (changed.length === 0) return false;
    this.#known.lists = { ...(lists ?? NO_LISTS), ...Object.fromEntries(changed) };
    this.#unsaved = true;
    return true;
  }

  /** What is learnt from now on belongs to this credential. */
  signedInAs(fingerprint: Fingerprint): void {
    this.#cache?.moveTo(fingerprint);
    this.#unsaved = true;
  }

  learnDescription(description: ServerDescription): void {
    if (same(description, this.#known.description)) return;
    this.#known.description = description;
    this.#unsaved = true;
  }

  /** Call once all lists are read. The file is rewritten only if it says something new. */
  saveLists(): void {
    if (!this.#unsaved && !this.failure && Date.now() - (this.#known.listedAt ?? 0) < HOUR) return;
    this.#known.listedAt = Date.now();
    this.#known.failure = undefined;
    this.#unsaved = false;
    this.#cache?.write(this.#known);
  }

  saveFailure(message: string): void {
    this.#known.failure = { message, at: Date.now(), count: (this.failure?.count ?? 0) + 1 };
    // Lists that were only partly read must not pass for whole ones.
    const { description, lists, listedAt } = this.#unsaved ? (this.#cache?.read() ?? {}) : this.#known;
    this.#cache?.write({ description, lists, listedAt, failure: this.failure });
  }

  async saved(): Promise<void> {
    await this.#cache?.written();
  }
}
