import { Catalog } from '../hub/catalog.js';
import type { ManagedServer } from '../hub/managed-server.js';
import type { SearchOptions } from '../hub/search/tool-index.js';
import type { HubTool, ServerStatus } from '../hub/types.js';
import { UriSpace } from './uri-space.js';

/** The servers as some callers see them: for each, the lists of the process that serves those callers. */
export class View {
  readonly servers: ManagedServer[];
  readonly catalog: Catalog;
  #uris: UriSpace | undefined;

  constructor(servers: ManagedServer[]) {
    this.servers = servers;
    this.catalog = new Catalog(servers);
  }

  get tools(): HubTool[] {
    return this.catalog.tools.all;
  }

  get uris(): UriSpace {
    this.#uris ??= new UriSpace(this.servers, this.catalog);
    return this.#uris;
  }

  shows(servers: ManagedServer[]): boolean {
    return servers.every((server, at) => server === this.servers[at]);
  }

  noteChange(): void {
    this.catalog.noteChange();
    this.#uris = undefined;
  }

  status(): ServerStatus[] {
    return this.servers.map((server) => server.status());
  }

  search(words: string, options?: SearchOptions): Promise<HubTool[]> {
    return this.catalog.search(words, options);
  }
}
