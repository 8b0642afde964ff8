// Reads a paginated list to its end, or to where a server's paging stops making sense.
import { isObject, type JsonObject } from '../platform/json.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { Params, Result } from '../protocol/types.js';
import type { CallerSetup } from '../rpc/caller.js';
import type { Connection, RequestOptions } from '../rpc/connection.js';
import { dropNulls, repairInputSchema, repairItem } from './lenient.js';

const LISTS = {
  tools: { method: 'tools/list', capability: 'tools', noun: 'tool', key: 'name' },
  prompts: { method: 'prompts/list', capability: 'prompts', noun: 'prompt', key: 'name' },
  resources: { method: 'resources/list', capability: 'resources', noun: 'resource', key: 'uri' },
  resourceTemplates: {
    method: 'resources/templates/list',
    capability: 'resources',
    noun: 'template',
    key: 'uriTemplate',
  },
} as const;

/** Pages in a row that may add nothing before the cursors count as endless. */
const MAX_EMPTY_PAGES = 50;

export type ListName = keyof typeof LISTS;

export type ListResult<Name extends ListName, Item> = Record<Name, Item[]> & {
  /** Set if there is more: after one page that a `cursor` asked for, or when a limit cut the list. */
  nextCursor?: string;
  /** How long the list stays fresh, if the server says. */
  ttlMs?: number;
  cacheScope?: 'public' | 'private';
};

function isOffered({ server: { capabilities } }: Connection, name: ListName): boolean {
  if (capabilities[LISTS[name].capability]) return true;
  // Asking for what was not declared can hang, but a server that declares nothing usually has tools.
  return name === 'tools' && !capabilities.prompts && !capabilities.resources;
}

function addItems(items: Map<string, JsonObject>, page: Result, name: ListName, { onOddity }: CallerSetup): void {
  const { method, noun, key } = LISTS[name];
  dropNulls(page, `a ${method} result`, onOddity);
  const listed = page[name];
  if (!Array.isArray(listed)) onOddity('bad-result', `a ${method} result has no "${name}" array.`);
  const onThisPage = new Set<unknown>();
  for (const item of Array.isArray(listed) ? listed : []) {
    const id = isObject(item) && item[key];
    if (typeof id !== 'string' || id === '') onOddity('bad-item', `a ${noun} with no "${key}" is left out.`);
    else if (onThisPage.has(id)) onOddity('bad-item', `${noun} "${id}" is listed twice; the first counts.`);
    else if (!items.has(id)) {
      onThisPage.add(id);
      repairItem(item, `${noun} "${id}"`, onOddity);
      if (name === 'tools') repairInputSchema(item, `tool "${id}"`, onOddity);
      items.set(id, item);
    }
  }
}

export async function readList<Name extends ListName, Item>(
  connection: Connection,
  setup: CallerSetup,
  name: Name,
  params: Params,
  options: RequestOptions,
): Promise<ListResult<Name, Item>> {
  const { method } = LISTS[name];
  const { maxListPages, maxListItems, timeout } = setup.limits;
  const items = new Map<string, JsonObject>();
  const cursors = new Set<unknown>();
  const deadline = performance.now() + timeout;
  let summary: Result = {};
  let emptyPages = 0;

  for (let cursor = params.cursor; isOffered(connection, name); ) {
    let page: Result;
    try {
      page = await connection.request(method, { ...params, cursor }, options);
    } catch (error) {
      if (error instanceof McpError && error.code === ErrorCode.MethodNotFound) break;
      // Some servers end with an empty cursor, and then refuse it.
      if (!(error instanceof McpError) || cursor !== '' || cursors.size === 0) throw error;
      setup.onOddity('pagination', `${method} ends with an empty "nextCursor"; leave the field out.`);
      summary.nextCursor = undefined;
      break;
    }
    const known = items.size;
    addItems(items, page, name, setup);
    emptyPages = items.size === known ? emptyPages + 1 : 0;
    const lifetimes = [summary.ttlMs, page.ttlMs].filter((ttl) => typeof ttl === 'number');
    summary = { ...page, ...(lifetimes.length > 0 && { ttlMs: Math.min(...lifetimes) }) };
    cursor = page.nextCursor;

    let problem: string | undefined;
    if (items.size > maxListItems) problem = `has more than ${maxListItems} items (setting: maxListItems)`;
    else if (cursor === undefined || params.cursor !== undefined) break;
    else if (cursors.has(cursor)) problem = 'repeats a cursor';
    else if (emptyPages >= MAX_EMPTY_PAGES) problem = 'gives new cursors without end';
    else if (cursors.size + 1 >= maxListPages) problem = `has more than ${maxListPages} pages (setting: maxListPages)`;
    else if (performance.now() > deadline) problem = `takes more than ${timeout / 1000} s (setting: timeout)`;
    if (problem) {
      setup.onOddity(
        'pagination',
        `${method} ${problem}, so the list may be incomplete. Its last page must have no "nextCursor".`,
      );
      break;
    }
    cursors.add(cursor);
  }
  return { ...summary, [name]: [...items.values()].slice(0, maxListItems) } as ListResult<Name, Item>;
}
