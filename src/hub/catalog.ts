// Several servers' lists as one, under unique names.
import { UsageError } from '../platform/errors.js';
import type { JsonObject } from '../platform/json.js';
import { didYouMean } from '../platform/suggest.js';
import { UriTemplate } from '../protocol/uri-template.js';
import type { Lists } from './lists.js';
import type { ManagedServer } from './managed-server.js';
import { isOffered } from './patterns.js';
import type { SearchOptions, ToolIndex } from './search/tool-index.js';
import type { HubPrompt, HubResource, HubResourceTemplate, HubTool } from './types.js';

export const NAME_SEPARATOR = '__';
const NAMES_SHOWN = 20;

const SHADOWED = Symbol("an item's own fields of the names that the hub adds");

function fromServer<Item extends object>(item: Item, server: string): Item & { server: string } {
  const copy = { ...item, server };
  if (!('server' in item || 'qualifiedName' in item)) return copy;
  const own: { server?: unknown; qualifiedName?: unknown } = item;
  return { ...copy, [SHADOWED]: { server: own.server, qualifiedName: own.qualifiedName } };
}

/** An item without what the hub has added to it. */
export function asListed(item: { server: string; qualifiedName?: string; [SHADOWED]?: object }): JsonObject {
  const { server: _server, qualifiedName: _name, [SHADOWED]: shadowed, ...listed } = item;
  return shadowed ? { ...listed, ...shadowed } : listed;
}

/** Tools or prompts. A name is looked up, never split, so it may contain anything. */
class NamedItems<Item extends HubTool | HubPrompt> {
  readonly all: Item[] = [];
  readonly #byName = new Map<string, Item>();
  readonly #noun: string;

  constructor(noun: string, qualify: boolean, items: Omit<Item, 'qualifiedName'>[]) {
    this.#noun = noun;
    for (const item of items as Item[]) {
      const wanted = qualify ? item.server + NAME_SEPARATOR + item.name : item.name;
      item.qualifiedName = wanted;
      for (let copy = 2; this.#byName.has(item.qualifiedName); copy++) item.qualifiedName = `${wanted}_${copy}`;
      this.#byName.set(item.qualifiedName, item);
      this.all.push(item);
    }
  }

  get(name: string): Item | undefined {
    const exact = this.#byName.get(name);
    if (exact) return exact;
    const plain = this.#alike(name);
    return plain.length === 1 ? plain[0] : undefined;
  }

  find(name: string): Item {
    const item = this.get(name);
    if (item) return item;
    const alike = this.#alike(name).map((each) => each.qualifiedName);
    if (alike.length > 1) throw new UsageError(`Several servers have a ${this.#noun} "${name}": ${alike.join(', ')}.`);
    const names = [...this.#byName.keys()];
    const listing = names.length <= NAMES_SHOWN ? ` There are: ${names.join(', ') || 'none'}.` : '';
    const plainNames = this.all.map((each) => each.name);
    const hint = didYouMean(name, names) || didYouMean(name, plainNames) || listing;
    throw new UsageError(`There is no ${this.#noun} "${name}".${hint}`);
  }

  #alike(name: string): Item[] {
    return this.all.filter((item) => item.name === name || item.server + NAME_SEPARATOR + item.name === name);
  }
}

export function matchesTemplate(uri: string, template: string): boolean {
  try {
    return Boolean(new UriTemplate(template).match(uri));
  } catch {
    return false;
  }
}

/** Each view is built on first use, and again only after one of the lists behind it has changed. */
export class Catalog {
  readonly #servers: ManagedServer[];
  readonly #views = new Map<keyof Lists, { sources: unknown[]; view: unknown; checked: number }>();
  #changes = 0;
  #index: { tools: NamedItems<HubTool>; index: ToolIndex<HubTool> } | undefined;

  constructor(servers: ManagedServer[]) {
    this.#servers = servers;
  }

  noteChange(): void {
    this.#changes++;
  }

  get tools(): NamedItems<HubTool> {
    return this.#view('tools', () => {
      const offered = this.#servers.flatMap(({ name, memory, settings }) =>
        (memory.lists?.tools ?? [])
          .filter((tool) => isOffered(tool.name, settings))
          .map((tool) => fromServer(tool, name)),
      );
      return new NamedItems<HubTool>('tool', this.#servers.length > 1, offered);
    });
  }

  get prompts(): NamedItems<HubPrompt> {
    return this.#view('prompts', () => new NamedItems('prompt', this.#servers.length > 1, this.merged('prompts')));
  }

  get resources(): HubResource[] {
    return this.#view('resources', () => this.merged('resources'));
  }

  get resourceTemplates(): HubResourceTemplate[] {
    return this.#view('resourceTemplates', () => this.merged('resourceTemplates'));
  }

  merged<Name extends keyof Lists>(list: Name): (Lists[Name][number] & { server: string })[] {
    return this.#servers.flatMap(({ name, memory }) =>
      (memory.lists?.[list] ?? []).map((item) => fromServer(item, name)),
    );
  }

  async search(words: string, options?: SearchOptions): Promise<HubTool[]> {
    const { ToolIndex } = await import('./search/tool-index.js');
    const { tools } = this;
    if (this.#index?.tools !== tools) {
      const about = new Map(
        this.#servers.map(({ name, settings, memory }) => [
          name,
          settings.description ?? memory.description?.info.description,
        ]),
      );
      const described = tools.all.map((tool) => ({ ...tool, serverDescription: about.get(tool.server) }));
      this.#index = { tools, index: new ToolIndex(described) };
    }
    return this.#index.index.search(words, options).map((found) => tools.find(found.qualifiedName));
  }

  /** The one server that lists this URI, has a template that matches it, or has resources at all. */
  serverOf(uri: string): string {
    const withResources = this.#servers.filter(({ memory }) => memory.description?.capabilities.resources);
    const owners = [
      this.resources.filter((resource) => resource.uri === uri),
      this.resourceTemplates.filter((template) => matchesTemplate(uri, template.uriTemplate)),
      withResources.length === 1 ? withResources.map(({ name }) => ({ server: name })) : [],
    ].find((items) => items.length > 0);
    const [only, ...others] = new Set(owners?.map(({ server }) => server));
    if (others.length > 0)
      throw new UsageError(`Several servers have ${uri}: ${[only, ...others].join(', ')}. Name one.`);
    if (only !== undefined) return only;
    const uris = this.resources.map((resource) => resource.uri);
    throw new UsageError(`No server has the resource ${uri}.${didYouMean(uri, uris)}`);
  }

  #view<View>(list: keyof Lists, build: () => View): View {
    const known = this.#views.get(list);
    if (known?.checked === this.#changes) return known.view as View;
    const sources = this.#servers.map(({ memory }) => (memory.lists?.[list].length ? memory.lists[list] : undefined));
    const view = known?.sources.every((source, index) => source === sources[index]) ? (known.view as View) : build();
    this.#views.set(list, { sources, view, checked: this.#changes });
    return view;
  }
}
