// Past a budget, a model gets an index of servers and two fixed tools in place of every definition.
import { UsageError } from '../platform/errors.js';
import { isObject, type JsonObject, stringifyJson } from '../platform/json.js';
import { didYouMean } from '../platform/suggest.js';
import type { Tool } from '../protocol/types.js';
import { coerceArguments } from './arguments.js';
import { NAME_SEPARATOR } from './catalog.js';
import type { Hub } from './hub.js';
import { clip, estimateTokens, fairLength, oneLine } from './text-size.js';
import type { HubTool } from './types.js';

type Searchable = Pick<Hub, 'tools' | 'status' | 'search'>;

export interface ToolBudget {
  /** The most tools to show a model; past that, it searches. Default 128. */
  maxTools?: number;
  /** The most tokens that their definitions may take. Default 12,000. */
  maxToolTokens?: number;
}

/** Which tools a caller may see. */
export type ToolFilter = (tool: HubTool) => boolean;

export const DEFAULT_TOOL_BUDGET = { maxTools: 128, maxToolTokens: 12_000 };
const INDEX_CHARS = 6000;
const INDEX_LINE_CHARS = 200;
const FOUND_DESCRIPTION_CHARS = 4000;
const DEFAULT_HITS = 5;
const MAX_HITS = 20;

export const FIND_TOOLS = {
  name: 'find_tools',
  description:
    'Search the tools of all servers by what they do. Returns the best matches with their input schemas; run one ' +
    'with call_tool. If nothing fits, try other words or another language, or give only "server" to list its tools.',
  inputSchema: {
    type: 'object',
    properties: {
      query: { type: 'string', description: 'A few words for the task, or the name of a tool' },
      server: { type: 'string', description: 'Look only at this server' },
      limit: { type: 'integer', description: `How many to return: ${DEFAULT_HITS} by default, ${MAX_HITS} at most` },
    },
  },
  annotations: { readOnlyHint: true, openWorldHint: false },
} satisfies Tool;

export const CALL_TOOL = {
  name: 'call_tool',
  description: 'Run a tool that find_tools returned.',
  inputSchema: {
    type: 'object',
    properties: {
      name: { type: 'string', description: 'The exact name that find_tools gave' },
      arguments: { type: 'object', description: "As the tool's input schema describes", additionalProperties: true },
    },
    required: ['name'],
  },
} satisfies Tool;

type Definition = { name: string; description?: string; inputSchema: unknown };

export const definitionTokens = ({ name, description, inputSchema }: Definition): number =>
  estimateTokens(stringifyJson({ name, description, inputSchema }));

export function exceedsBudget(tools: readonly Definition[], budget: ToolBudget = {}): boolean {
  if (tools.length > (budget.maxTools ?? DEFAULT_TOOL_BUDGET.maxTools)) return true;
  const tokens = tools.reduce((sum, tool) => sum + definitionTokens(tool), 0);
  return tokens > (budget.maxToolTokens ?? DEFAULT_TOOL_BUDGET.maxToolTokens);
}

/** A line for each server, in at most `maxChars` characters. The same tools always give the same bytes. */
export function serverIndex(hub: Searchable, visible?: ToolFilter, maxChars: number = INDEX_CHARS): string {
  const names = new Map<string, string[]>();
  for (const tool of visible ? hub.tools.filter(visible) : hub.tools) {
    if (!names.get(tool.server)?.push(tool.name)) names.set(tool.server, [tool.name]);
  }
  const lines = hub.status().flatMap(({ name, settings }) => {
    const tools = names.get(name);
    if (!tools) return [];
    const about = oneLine(settings.description ?? tools.join(', '), INDEX_LINE_CHARS);
    return [{ head: `- ${oneLine(name, 80)} (${tools.length})`, about: `: ${about}` }];
  });
  let room = maxChars - 40;
  const shown = lines.filter(({ head }) => {
    room -= head.length + 1;
    return room >= 0;
  });
  const length = fairLength(
    shown.map(({ about }) => about.length),
    room,
  );
  const index = shown.map(({ head, about }) => (length < 12 ? head : head + clip(about, length)));
  if (shown.length < lines.length) index.push(`- and ${lines.length - shown.length} more servers`);
  return index.join('\n');
}

/** Runs `find_tools`. Throws a `UsageError`, worded for the model, if the arguments are wrong. */
export async function findTools(
  hub: Searchable,
  args: JsonObject,
  visible?: ToolFilter,
): Promise<{ text: string; tools: HubTool[] }> {
  const { query, server, limit } = coerceArguments(FIND_TOOLS.inputSchema, args);
  let candidates = visible ? hub.tools.filter(visible) : hub.tools;
  if (server) {
    const servers = new Set(candidates.map((tool) => tool.server));
    candidates = candidates.filter((tool) => tool.server === server);
    if (candidates.length === 0) {
      throw new UsageError(`No server called "${server}" has tools.${didYouMean(String(server), servers)}`);
    }
  }
  if (typeof query !== 'string' || query.trim() === '') {
    if (!server) throw new UsageError('Give "query" (a few words for the task) or "server".');
    const lines = candidates.map((tool) => `${tool.qualifiedName}: ${oneLine(tool.description ?? '', 120)}`);
    return { text: `${lines.join('\n')}\nSearch for a name to get its input schema.`, tools: [...candidates] };
  }

  const count = typeof limit === 'number' && limit >= 1 ? Math.min(limit, MAX_HITS) : DEFAULT_HITS;
  const byName = new Map(candidates.map((tool) => [tool.qualifiedName, tool]));
  const hits = await hub.search(query, { limit: count + hub.tools.length - candidates.length });
  const ranked = new Set([query.trim(), ...hits.map((tool) => tool.qualifiedName)]);
  const tools = [...ranked].flatMap((name) => byName.get(name) ?? []).slice(0, count);
  const lines = tools.map(({ qualifiedName, description, inputSchema }) =>
    stringifyJson({
      name: qualifiedName,
      description: description && clip(description, FOUND_DESCRIPTION_CHARS),
      inputSchema,
    }),
  );
  return { text: lines.join('\n') || 'No tool matches. Try other words, or list the tools of a server.', tools };
}

/** The name and arguments inside a `call_tool`. Throws a `UsageError`, worded for the model. */
export function innerCall(args: JsonObject): { name: string; arguments: JsonObject } {
  const { name, arguments: given, ...stray } = coerceArguments(CALL_TOOL.inputSchema, args);
  if (typeof name !== 'string') throw new UsageError('Give "name": the name of a tool, as find_tools returned it.');
  const inner = given ?? {};
  if (!isObject(inner)) throw new UsageError('"arguments" must be a JSON object.');
  if (Object.keys(stray).length > 0) {
    throw new UsageError(`Put ${Object.keys(stray).join(', ')} inside "arguments", and call again.`);
  }
  return { name, arguments: inner };
}

/** The real tool and arguments that a `call_tool` stands for. A hidden tool is treated as one that does not exist. */
export function unwrapCall(
  hub: Searchable,
  args: JsonObject,
  visible?: ToolFilter,
): { tool: HubTool; arguments: JsonObject } {
  const inner = innerCall(args);
  return { tool: toolNamed(visible ? hub.tools.filter(visible) : hub.tools, inner.name), arguments: inner.arguments };
}

/** Older messages may have been written with more or fewer servers, and users write names as the chat shows them. */
const spellings = ({ server, name }: HubTool): string[] => [name, server + NAME_SEPARATOR + name, `${server}.${name}`];

/** The tool with this qualified name, or the only one that may be spelled so. `others` are further names to suggest. */
export function toolNamed(tools: readonly HubTool[], name: string, others: Iterable<string> = []): HubTool {
  const exact = tools.find((tool) => tool.qualifiedName === name);
  const [first, ...rest] = exact ? [exact] : tools.filter((tool) => spellings(tool).includes(name));
  if (first && rest.length === 0) return first;
  if (first) {
    const choices = [first, ...rest].map((tool) => tool.qualifiedName).join(', ');
    throw new UsageError(`Several servers have a tool called "${name}". Use one of: ${choices}.`);
  }
  const suggestion = didYouMean(name, [...others, ...tools.map((tool) => tool.qualifiedName)]);
  throw new UsageError(`There is no tool called "${clip(name, 200)}".${suggestion}`);
}
