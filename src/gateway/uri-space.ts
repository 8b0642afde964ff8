// Several servers' resources under one set of URIs. A URI stays as it is unless another server could mean it too.
import { type Catalog, matchesTemplate } from '../hub/catalog.js';
import type { ManagedServer } from '../hub/managed-server.js';
import type { HubResourceTemplate } from '../hub/types.js';
import { isObject } from '../platform/json.js';
import type { Result } from '../protocol/types.js';

export interface Address {
  server: string;
  uri: string;
}

const QUALIFIED = /^tooldock:([^:]+):(.*)$/s;
/** Matching a template takes memory in proportion to the URI. */
const LONGEST_MATCHED = 65_536;

const label = (server: string): string => encodeURIComponent(server.toWellFormed());
const qualify = (server: string, uri: string): string => `tooldock:${label(server)}:${uri}`;
const stemOf = (template: string): string => template.split('{', 1)[0] as string;
const overlap = (a: string, b: string): boolean => a.startsWith(b) || b.startsWith(a);

export class UriSpace {
  readonly #names: string[];
  readonly #withResources: string[];
  readonly #templates: { server: string; uriTemplate: string; stem: string }[];
  #stemUsers: Map<string, Set<string>> | undefined;
  /** The servers that list each URI. */
  readonly #listed = new Map<string, string[]>();

  constructor(servers: ManagedServer[], catalog: Catalog) {
    this.#names = servers.map(({ name }) => name);
    this.#withResources = servers
      .filter(({ memory }) => memory.description?.capabilities.resources)
      .map(({ name }) => name);
    this.#templates = catalog.resourceTemplates.map(({ server, uriTemplate }) => ({
      server,
      uriTemplate,
      stem: stemOf(uriTemplate),
    }));
    for (const { uri, server } of catalog.resources) {
      const listers = this.#listed.get(uri) ?? [];
      if (!listers.includes(server)) this.#listed.set(uri, [...listers, server]);
    }
  }

  isListed(uri: string): boolean {
    return this.#listed.has(uri);
  }

  /** Where a caller's URI or template leads, if that is beyond doubt. */
  resolve(uri: string): Address | undefined {
    const [address, rival] = this.addresses(uri);
    return rival ? undefined : address;
  }

  /** Everywhere that it could lead. */
  addresses(uri: string): Address[] {
    if (this.#names.length === 1) return [{ server: this.#names[0] as string, uri }];
    const [, prefix, own] = QUALIFIED.exec(uri) ?? [];
    const named = prefix && this.#names.find((name) => label(name) === prefix);
    return named ? [{ server: named, uri: own as string }] : this.#claimants(uri).map((server) => ({ server, uri }));
  }

  /** The qualified URIs that one which several servers have could stand for. */
  meanings(uri: string, allowed: (server: string) => boolean): string[] {
    return this.#claimants(uri)
      .filter(allowed)
      .map((server) => qualify(server, uri));
  }

  /** What callers must use for a server's URI. */
  outward(server: string, uri: string): string {
    const found = this.resolve(uri);
    if (found?.server === server && found.uri === uri) return uri;
    // Such a link is for the client to open itself.
    const external =
      !this.#withResources.includes(server) || (/^https?:/i.test(uri) && this.#claimants(uri).length === 0);
    return external ? uri : qualify(server, uri);
  }

  outwardTemplate({ server, uriTemplate }: HubResourceTemplate): string {
    if (this.#names.length === 1) return uriTemplate;
    const stem = stemOf(uriTemplate);
    this.#stemUsers ??= this.#findStemUsers();
    const contested = overlap(stem, 'tooldock:') || (this.#stemUsers.get(stem)?.size ?? 0) > 1;
    return contested ? qualify(server, uriTemplate) : uriTemplate;
  }

  /** Rewrites, in place, the URIs in a server's result. */
  translate(server: string, result: Result): void {
    if (this.#names.length === 1) return;
    const rewrite = (holder: unknown): void => {
      if (isObject(holder) && typeof holder.uri === 'string') holder.uri = this.outward(server, holder.uri);
    };
    const listOf = (value: unknown): Record<string, unknown>[] => (Array.isArray(value) ? value.filter(isObject) : []);
    const blocks = [...listOf(result.content), ...listOf(listOf(result.messages).map(({ content }) => content))];
    for (const block of blocks) rewrite(block.type === 'resource_link' ? block : block.resource);
    for (const item of listOf(result.contents)) rewrite(item);
  }

  /** For the fixed start of each template, the servers whose templates or listed URIs could fall under it. */
  #findStemUsers(): Map<string, Set<string>> {
    const users = new Map(this.#templates.map(({ stem }) => [stem, new Set<string>()]));
    const lengths = new Set([...users.keys()].map((stem) => stem.length));
    const stemsOf = (text: string): string[] =>
      [...lengths].map((length) => text.slice(0, length)).filter((start) => users.has(start));
    for (const [uri, listers] of this.#listed) {
      for (const stem of stemsOf(uri)) for (const server of listers) users.get(stem)?.add(server);
    }
    const byStem = new Map([...users.keys()].map((stem) => [stem, new Set<string>()]));
    for (const { server, stem } of this.#templates) byStem.get(stem)?.add(server);
    for (const [stem, servers] of byStem) {
      for (const shorter of stemsOf(stem)) {
        for (const server of servers) users.get(shorter)?.add(server);
        for (const server of byStem.get(shorter) ?? []) users.get(stem)?.add(server);
      }
    }
    return users;
  }

  #claimants(uri: string): string[] {
    const listers = this.#listed.get(uri);
    if (listers) return listers;
    const fits = (template: string): boolean =>
      template === uri || (uri.length <= LONGEST_MATCHED && matchesTemplate(uri, template));
    const fitting = this.#templates.filter(({ stem, uriTemplate }) => uri.startsWith(stem) && fits(uriTemplate));
    const matching = new Set(fitting.map(({ server }) => server));
    if (matching.size > 0) return [...matching];
    return this.#withResources.length === 1 ? this.#withResources : [];
  }
}
