import { invalidParams, quoted } from './requests.js';

/** What `registerTool`, `registerResource` and `registerPrompt` return. Each change is announced to clients. */
export interface Registration<Updates> {
  readonly enabled: boolean;
  enable(): void;
  disable(): void;
  /** Changes only the fields that are given. A `name` or `uri` of null removes the item. */
  update(updates: Updates & { enabled?: boolean }): void;
  remove(): void;
}

export interface Kind<Definition, Entry> {
  noun: string;
  keyOf(definition: Definition): string;
  /** Checks and prepares a definition, or throws. */
  build(definition: Definition): Entry;
  onChange(): void;
}

/** The official SDK's names for fields in `update`. */
interface Aliases {
  paramsSchema?: unknown;
  metadata?: object;
  enabled?: boolean;
  name?: string | null;
  uri?: string | null;
}

/** The registered things of one kind, in the order of their registration. */
export class Registry<Definition extends object, Entry> {
  readonly #kind: Kind<Definition, Entry>;
  readonly #slots = new Map<string, { entry: Entry; enabled: boolean }>();
  #entries: Entry[] | undefined;
  /** Stays true once anything was registered, so that a declared capability never goes away. */
  used = false;

  constructor(kind: Kind<Definition, Entry>) {
    this.#kind = kind;
  }

  get(key: string): Entry | undefined {
    const slot = this.#slots.get(key);
    return slot?.enabled ? slot.entry : undefined;
  }

  /** Like `get`, but refuses the request. */
  require(key: string): Entry {
    const entry = this.get(key);
    if (entry) return entry;
    throw invalidParams(`There is no ${this.#kind.noun} ${quoted(key)}.`);
  }

  get entries(): Entry[] {
    this.#entries ??= [...this.#slots.values()].filter(({ enabled }) => enabled).map(({ entry }) => entry);
    return this.#entries;
  }

  add<Updates extends object>(first: Definition): Registration<Updates> {
    let definition = first;
    let key = this.#kind.keyOf(definition);
    const slot = { entry: this.#build(definition), enabled: true };
    this.#slots.set(key, slot);
    this.#changed();

    const isPresent = (): boolean => this.#slots.get(key) === slot;
    const remove = (): void => {
      if (isPresent() && this.#slots.delete(key)) this.#changed();
    };
    const update = ({ enabled = slot.enabled, paramsSchema, metadata, ...fields }: Aliases): void => {
      if (fields.name === null || fields.uri === null) remove();
      if (!isPresent()) return;
      const given = Object.entries({ inputSchema: paramsSchema, ...metadata, ...fields });
      const changes = given.filter(([, value]) => value !== undefined);
      if (changes.length === 0 && enabled === slot.enabled) return;
      const next = { ...definition, ...Object.fromEntries(changes) };
      if (changes.length > 0) slot.entry = this.#build(next, key);
      slot.enabled = enabled;
      definition = next;
      const nextKey = this.#kind.keyOf(next);
      if (nextKey !== key) this.#slots.delete(key);
      key = nextKey;
      this.#slots.set(key, slot);
      this.#changed();
    };
    return {
      get enabled() {
        return slot.enabled;
      },
      enable: () => update({ enabled: true }),
      disable: () => update({ enabled: false }),
      update,
      remove,
    };
  }

  #build(definition: Definition, ownKey?: string): Entry {
    const { noun, keyOf, build } = this.#kind;
    const key = keyOf(definition);
    if (typeof key !== 'string' || key === '') throw new TypeError(`A ${noun} needs a name.`);
    try {
      if (key !== ownKey && this.#slots.has(key)) throw new Error('It is already registered.');
      if (typeof (definition as { callback?: unknown }).callback !== 'function') {
        throw new Error('The last argument must be its handler.');
      }
      return build(definition);
    } catch (cause) {
      throw new TypeError(`Cannot register the ${noun} ${quoted(key)}: ${(cause as Error).message}`, { cause });
    }
  }

  #changed(): void {
    this.used = true;
    this.#entries = undefined;
    this.#kind.onChange();
  }
}

const DEFAULT_PAGE_SIZE = 10_000;

/** The page that `cursor` names. Cursors hold no state, so any replica can go on with a list. */
export function paginate<Item>(
  items: readonly Item[],
  cursor: unknown,
  pageSize: number = DEFAULT_PAGE_SIZE,
): { page: Item[]; nextCursor?: string } {
  const start = cursor == null ? 0 : Number(/^from-(\d{1,9})$/.exec(String(cursor))?.[1]);
  if (Number.isNaN(start)) throw invalidParams('The cursor is not one of this list; start again without it.');
  const end = start + pageSize;
  return { page: items.slice(start, end), ...(end < items.length && { nextCursor: `from-${end}` }) };
}

/** Without the fields that were left undefined, so that in-process callers see what the wire would carry. */
export function defined<T extends object>(fields: T): T {
  const kept = {} as T;
  for (const key in fields) if (fields[key] != null) kept[key] = fields[key];
  return kept;
}
