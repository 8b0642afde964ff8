// The Servers view: what each server is doing and offers, and requests made by hand.
import type { CallToolParams, Client, GetPromptParams, ReadResourceParams } from '../client/client.js';
import type { Hub } from '../hub/hub.js';
import { definitionTokens } from '../hub/search-tools.js';
import { clip } from '../hub/text-size.js';
import type { HubEvent, ServerSource } from '../hub/types.js';
import type { Secrets } from '../inspect/secrets.js';
import { messageOf, UsageError } from '../platform/errors.js';
import { stringifyJson } from '../platform/json.js';
import type { CompleteRequestParams, Params, Progress, Result } from '../protocol/types.js';
import type { RequestOptions } from '../rpc/connection.js';
import type { Board } from './board.js';
import { type ActionContext, plainText } from './outcome.js';
import { sourceFile, watchSource } from './source-watch.js';
import { unmaskRequest } from './unmask.js';
import type { ListsView, LogLine, ServerView } from './views.js';

const LOG_LINES = 500;
const LOG_LINE_CHARS = 2000;

export interface ServerRequest {
  server: string;
  method: string;
  params: Params;
}

function send(client: Client, method: string, params: Params, options: RequestOptions): Promise<Result> {
  if (method === 'tools/call') return client.callTool(params as CallToolParams, options);
  if (method === 'resources/read') return client.readResource(params as ReadResourceParams, options);
  if (method === 'prompts/get') return client.getPrompt(params as GetPromptParams, options);
  if (method === 'completion/complete') return client.complete(params as CompleteRequestParams, options);
  return client.request(method, params, options);
}

export class Servers {
  readonly #hub: Hub;
  readonly #board: Board;
  readonly #secrets: Secrets;
  readonly #files: Map<string, string | undefined>;
  readonly #logs = new Map<string, LogLine[]>();
  readonly #watches = new Map<string, () => void>();

  constructor(hub: Hub, sources: Record<string, ServerSource>, board: Board, secrets: Secrets) {
    this.#hub = hub;
    this.#board = board;
    this.#secrets = secrets;
    this.#files = new Map(Object.entries(sources).map(([name, source]) => [name, sourceFile(source)]));
    hub.on((event) => this.#follow(event));
    this.#postStatus();
  }

  /** A failure shows in the server's status. */
  async restart(server: string): Promise<void> {
    await this.#hub.restart(server).catch((error) => {
      if (error instanceof UsageError) throw error;
    });
  }

  setWatched(server: string, watched: boolean): void {
    const file = this.#files.get(server);
    const restart = (path: string): void => {
      this.#log(server, 'restart', path);
      void this.restart(server);
    };
    this.#watches.get(server)?.();
    this.#watches.delete(server);
    try {
      if (file && watched) this.#watches.set(server, watchSource(file, restart));
    } catch (error) {
      this.#log(server, 'error', `${file} cannot be watched: ${messageOf(error)}`);
    }
    this.#postStatus();
  }

  async request({ server, method, params }: ServerRequest, { signal, send: tell }: ActionContext): Promise<Result> {
    const real = unmaskRequest(params, server, this.#hub, this.#secrets);
    const onprogress = (progress: Progress): void => void tell(this.#secrets.mask(progress));
    const options = { signal, onprogress };
    const result = await this.#hub.use(server, (client) => send(client, method, real, options), { signal });
    return this.#secrets.mask(result, server);
  }

  close(): void {
    for (const stop of this.#watches.values()) stop();
  }

  #follow(event: HubEvent): void {
    const { server } = event;
    if (event.type === 'status') this.#postStatus();
    else if (event.type === 'lists') this.#board.post(`lists:${server}`, () => this.#lists(server));
    else if (event.type === 'stderr') this.#log(server, 'stderr', event.line);
    else if (event.type === 'oddity') this.#log(server, 'oddity', event.oddity.message);
    else if (event.type === 'log') {
      const { level, data } = event.message;
      this.#log(server, String(level), typeof data === 'string' ? data : stringifyJson(data ?? null));
    }
  }

  #log(server: string, kind: string, text: string): void {
    const lines = this.#logs.get(server) ?? [];
    const line = { time: Date.now(), kind, text: clip(plainText(text, this.#secrets), LOG_LINE_CHARS) };
    if (lines.push(line) > LOG_LINES) lines.shift();
    this.#logs.set(server, lines);
    this.#board.post(`log:${server}`, () => lines);
  }

  #lists(name: string): ListsView {
    const { tools, prompts, resources, resourceTemplates } = this.#hub;
    const own = <Item extends { server: string; qualifiedName?: string }>(items: Item[]): Item[] =>
      items
        .filter((item) => item.server === name)
        .map(({ server, qualifiedName, ...item }) => this.#secrets.mask(item) as Item);
    return {
      tools: own(tools).map((tool) => ({ tool, tokens: definitionTokens(tool) })),
      prompts: own(prompts),
      resources: own(resources),
      templates: own(resourceTemplates),
    };
  }

  #postStatus(): void {
    this.#board.post('servers', () =>
      this.#hub.status().map(({ name, state, description, error }): ServerView => {
        const path = this.#files.get(name);
        return {
          name,
          state,
          description: this.#secrets.mask(description, name),
          error: error && plainText(error, this.#secrets),
          source: path === undefined ? undefined : { path, watched: this.#watches.has(name) },
        };
      }),
    );
  }
}
