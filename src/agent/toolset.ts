import { NAME_SEPARATOR } from '../hub/catalog.js';
import type { Hub } from '../hub/hub.js';
import {
  CALL_TOOL,
  definitionTokens,
  exceedsBudget,
  FIND_TOOLS,
  findTools,
  innerCall,
  toolNamed,
} from '../hub/search-tools.js';
import type { ModelTool, ToolCall } from '../models/types.js';
import { type JsonObject, stringifyJson } from '../platform/json.js';
import { toToolResult } from '../schema/index.js';
import type { History } from './history.js';
import type { Limits } from './options.js';
import { pagingTool, type TypedAnswer } from './own-tools.js';
import { listResourcesTool, readResourceTool, serverTool } from './server-tools.js';
import type { AgentTool } from './tool.js';

/** The most of a context window that tool definitions may take. */
const WINDOW_SHARE = 0.4;

export interface ToolsetSources {
  hub: Hub;
  functions: AgentTool[];
  history: History;
  limits: Limits;
  contextWindow?: number;
  typedAnswer?: TypedAnswer;
  /** What to add to a search result about the servers it names. */
  notesOn(servers: string[]): string;
}

/** By an agent's functions, which stand for the agent. */
const lastOffered = new WeakMap<AgentTool[], { json: string; definitions: readonly ModelTool[] }>();

/** The last question's array if nothing changed: with a new one, a model encodes every tool and message again. */
function reused(functions: AgentTool[], definitions: readonly ModelTool[]): readonly ModelTool[] {
  const [last, json] = [lastOffered.get(functions), stringifyJson(definitions)];
  if (last?.json === json) return last.definitions;
  lastOffered.set(functions, { json, definitions });
  return definitions;
}

/** The tools that a model is offered, and the way from its calls back to them. */
export class Toolset {
  readonly definitions: readonly ModelTool[];
  /** Servers' tools are past the budget, and are reached through search. */
  readonly searching: boolean;
  readonly pagingName: string;
  readonly answerName: string;
  readonly #hub: Hub;
  readonly #byName = new Map<string, AgentTool>();

  constructor({ hub, functions, history, limits, contextWindow, typedAnswer, notesOn }: ToolsetSources) {
    this.#hub = hub;
    const taken = new Set(functions.map(({ definition }) => definition.name));
    const free = (name: string): string => (taken.has(name) ? free(`tooldock_${name}`) : name);
    const served = hub.tools.map((tool) => {
      const { server, qualifiedName } = tool;
      const name = taken.has(qualifiedName) ? free(server + NAME_SEPARATOR + tool.name) : qualifiedName;
      taken.add(name);
      return serverTool(hub, tool, name);
    });
    this.pagingName = free('read_more');
    this.answerName = free('final_answer');

    const others = [...functions];
    if (hub.resources.length + hub.resourceTemplates.length > 0) {
      others.push(listResourcesTool(hub, free('list_resources')), readResourceTool(hub, free('read_resource')));
    }
    if (typedAnswer) others.push(typedAnswer.tool(this.answerName));
    const paging = pagingTool(this.pagingName, history);
    let tools = [...served, ...others];
    // Left out until it is of use, since every tool is one more wrong choice for a small model.
    if (history.wholeResults.size > 0) tools.push(paging);

    const maxToolTokens = Math.min(limits.maxToolTokens, (contextWindow ?? Number.POSITIVE_INFINITY) * WINDOW_SHARE);
    const definitions = tools.map((tool) => tool.definition);
    this.searching = served.length > 0 && exceedsBudget(definitions, { maxTools: limits.maxTools, maxToolTokens });
    if (this.searching) {
      tools = [this.#findTool(notesOn), ...others, paging];
    }
    for (const tool of tools) this.#byName.set(tool.definition.name, tool);
    const { name, description, inputSchema } = CALL_TOOL;
    const offered = this.searching
      ? tools.map((tool) => tool.definition).toSpliced(1, 0, { name, description, inputSchema })
      : definitions;
    this.definitions = reused(functions, offered);
  }

  #findTool(notesOn: ToolsetSources['notesOn']): AgentTool {
    const { name, description, inputSchema } = FIND_TOOLS;
    return {
      definition: { name, description, inputSchema },
      prepare: () => ({
        schema: { jsonSchema: inputSchema, validate: (value) => ({ value }) },
        run: async (args) => {
          const { text, tools } = await findTools(this.#hub, args);
          return toToolResult([text, notesOn(tools.map(({ server }) => server))].filter(Boolean).join('\n\n'));
        },
      }),
    };
  }

  get tokens(): number {
    return this.definitions.reduce((sum, definition) => sum + definitionTokens(definition), 0);
  }

  /** The real tool and arguments of a call. Throws an error for the model to correct. */
  resolve(call: ToolCall): { tool: AgentTool; args: JsonObject } {
    const hub = this.#hub;
    const wrapped = this.searching && call.name === CALL_TOOL.name;
    const { name, arguments: args } = wrapped ? innerCall(call.arguments) : call;
    // Search gives servers' names for their tools, so those come first there.
    const offered =
      wrapped && hub.tools.some((tool) => tool.qualifiedName === name) ? undefined : this.#byName.get(name);
    return { tool: offered ?? serverTool(hub, toolNamed(hub.tools, name, this.#byName.keys())), args };
  }
}
