import type { Hub } from '../../hub/hub.js';
import { oneLine } from '../../hub/text-size.js';
import type { HubPrompt, HubResource, HubResourceTemplate, HubTool, ServerStatus } from '../../hub/types.js';
import type { ServerDescription } from '../../rpc/connection.js';
import type { GlobalOptions } from '../options.js';
import { note, print, printJson, terminalText } from '../output.js';
import { entry, promptSignature, toolSignature } from './summaries.js';
import { withHub } from './with-hub.js';

interface Listing extends Partial<ServerDescription> {
  name: string;
  error?: string;
  tools: HubTool[];
  resources: HubResource[];
  resourceTemplates: HubResourceTemplate[];
  prompts: HubPrompt[];
}

function listingOf(hub: Hub, { name, error, description }: ServerStatus): Listing {
  // A failed server's cached lists say nothing about today.
  const own = <Item extends { server: string }>(items: Item[]): Item[] =>
    error ? [] : items.filter((item) => item.server === name);
  return {
    name,
    ...(error ? { error } : description),
    tools: own(hub.tools),
    resources: own(hub.resources),
    resourceTemplates: own(hub.resourceTemplates),
    prompts: own(hub.prompts),
  };
}

function describe({ name, error, info, protocolVersion, transport, ...lists }: Listing): string {
  if (error) return `${name}  (failed)`;
  const section = (title: string, entries: [string, string | undefined][]): string[] =>
    entries.length === 0 ? [] : [`  ${title}`, ...entries.map(([heading, text]) => entry(heading, text, '    '))];
  return [
    `${name}  (${oneLine(`${info?.name} ${info?.version}`)}, ${transport}, protocol ${protocolVersion})`,
    ...section(
      'Tools',
      lists.tools.map((tool) => [toolSignature(tool), tool.description]),
    ),
    ...section(
      'Resources',
      lists.resources.map((each) => [each.uri, each.description ?? each.name]),
    ),
    ...section(
      'Templates',
      lists.resourceTemplates.map((each) => [each.uriTemplate, each.description ?? each.name]),
    ),
    ...section(
      'Prompts',
      lists.prompts.map((prompt) => [promptSignature(prompt), prompt.description]),
    ),
  ].join('\n');
}

export function list(words: string[], options: GlobalOptions): Promise<void> {
  return withHub(words, options, async (hub, signal) => {
    await hub.refresh({ signal });
    const servers = hub.status().map((status) => listingOf(hub, status));
    if (options.json) printJson({ servers });
    else if (servers.length > 0) print(terminalText(servers.map(describe).join('\n\n')));
    else note('The config has no servers. Add one with `tooldock add` or `tooldock import`.');
    for (const { error } of servers) {
      if (!error) continue;
      note(error);
      process.exitCode = 1;
    }
  });
}
