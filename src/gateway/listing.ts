// What a caller is told that there is.
import { asListed } from '../hub/catalog.js';
import { TOPICS, type Topic } from '../hub/lists.js';
import { CALL_TOOL, FIND_TOOLS, serverIndex } from '../hub/search-tools.js';
import type { HubPrompt, HubTool } from '../hub/types.js';
import { isObject } from '../platform/json.js';
import { VERSION } from '../platform/version.js';
import { META_SERVER_INFO, PROTOCOL_VERSION, TASKS_EXTENSION } from '../protocol/constants.js';
import type { Meta, Result, ServerCapabilities } from '../protocol/types.js';
import { paginate } from '../server/registry.js';
import type { Policy } from './access.js';
import { cameThrough, stamped, VIA } from './rings.js';
import type { View } from './view.js';
import type { Visit } from './visit.js';

/** Lists depend on the token, and change with the config. */
const UNCACHED = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };

export const LIST_TOPICS = new Map<string, Topic>([
  ['tools/list', 'tools'],
  ['prompts/list', 'prompts'],
  ['resources/list', 'resources'],
  ['resources/templates/list', 'resources'],
]);

function underOwnName(item: HubTool | HubPrompt): Record<string, unknown> {
  return { ...asListed(item), name: item.qualifiedName };
}

function listedTool(tool: HubTool, view: View): object {
  // The gateway follows a handshake-era task itself, so a caller must not be told to ask for one.
  const { execution: _, ...listed } = underOwnName(tool);
  const ui = tool._meta?.ui;
  if (!isObject(ui) || typeof ui.resourceUri !== 'string') return listed;
  const _meta: Meta = { ...tool._meta, ui: { ...ui, resourceUri: view.uris.outward(tool.server, ui.resourceUri) } };
  return { ...listed, _meta };
}

function searchTools(view: View, policy: Policy): object[] {
  const description = `${FIND_TOOLS.description}\n\nServers:\n${serverIndex(view, policy.allowsTool)}`;
  return [{ ...FIND_TOOLS, description }, CALL_TOOL];
}

export function list(visit: Visit, view: View, search: boolean, signature: string): Result {
  const { request, policy, callingGateway } = visit;
  const page = <Item extends object>(field: string, items: Item[], show: (item: Item) => object): Result => {
    const foreign = callingGateway ? items.filter((item) => !cameThrough(item, callingGateway)) : items;
    const { page, ...more } = paginate(foreign, request.params.cursor);
    const shown = page.map((item) => (callingGateway ? stamped(show(item), signature) : show(item)));
    return { ...UNCACHED, [field]: shown, ...more };
  };
  const allowed = <Item extends { server: string }>(items: Item[]): Item[] =>
    items.filter(({ server }) => policy.allowsServer(server));
  const { catalog } = view;
  switch (request.method) {
    case 'tools/list':
      if (search) return page('tools', searchTools(view, policy), (tool) => tool);
      return page('tools', view.tools.filter(policy.allowsTool), (tool) => listedTool(tool, view));
    case 'prompts/list':
      return page('prompts', allowed(catalog.prompts.all), underOwnName);
    case 'resources/list':
      return page('resources', allowed(catalog.resources), (resource) => ({
        ...asListed(resource),
        uri: view.uris.outward(resource.server, resource.uri),
      }));
    default:
      return page('resourceTemplates', allowed(catalog.resourceTemplates), (template) => ({
        ...asListed(template),
        uriTemplate: view.uris.outwardTemplate(template),
      }));
  }
}

/** With several servers, any kind of thing may come with the next config. */
const EVERYTHING: ServerCapabilities = {
  tools: {},
  prompts: {},
  resources: { subscribe: true },
  completions: {},
  logging: {},
};

export function discovery({ policy, callingGateway }: Visit, view: View): Result {
  const described = view.servers.flatMap(({ name, memory: { description } }) =>
    description ? [{ name, ...description }] : [],
  );
  const only = view.servers.length === 1 ? described[0] : undefined;
  const { tasks: _, ...capabilities }: ServerCapabilities = { tools: {}, ...(only?.capabilities ?? EVERYTHING) };
  for (const topic of TOPICS) {
    if (capabilities[topic]) capabilities[topic] = { ...capabilities[topic], listChanged: true };
  }
  const extensions = described.flatMap(({ era, capabilities }) =>
    Object.entries(capabilities.extensions ?? {}).filter(([name]) => era === 'modern' || name !== TASKS_EXTENSION),
  );
  capabilities.extensions = extensions.length > 0 ? Object.fromEntries(extensions) : undefined;
  if (callingGateway) capabilities.experimental = { ...capabilities.experimental, [VIA]: {} };

  const inUse = new Set(view.tools.filter(policy.allowsTool).map(({ server }) => server));
  const instructions = described
    .filter(({ name, instructions }) => instructions && (inUse.has(name) || policy.allowsServer(name)))
    .map(({ name, instructions }) => (only ? instructions : `## ${name}\n${instructions}`))
    .join('\n\n');
  return {
    ...UNCACHED,
    supportedVersions: [PROTOCOL_VERSION],
    capabilities,
    ...(instructions && { instructions }),
    _meta: { [META_SERVER_INFO]: only?.info ?? { name: 'tooldock', version: VERSION } },
  };
}
