import type { Hub } from '../../hub/hub.js';
import { definitionTokens } from '../../hub/search-tools.js';
import type { HubTool } from '../../hub/types.js';
import { portabilityProblems } from '../../models/tools/portability.js';
import { budgetFlaws, descriptionFlaws, nearDuplicates } from './descriptions.js';
import type { Finding, Flaw } from './finding.js';
import { schemaFlaws } from './schemas.js';

export interface ServerSummary {
  name: string;
  started: boolean;
  protocolVersion?: string;
  tools: number;
  /** What its tools' definitions cost in each model request, roughly. */
  tokens: number;
}

export interface Report {
  servers: ServerSummary[];
  findings: Finding[];
}

const LEVELS = { 'set-up': 'error', protocol: 'error', portability: 'warning', description: 'warning' } as const;

function portabilityFlaws(tool: HubTool): Flaw[] {
  return portabilityProblems(tool).map(({ problem, fix, providers }) => ({
    problem: `${problem}. Refused by: ${providers.join(', ')}.`,
    fix,
  }));
}

/** Starts and lists the servers of a hub that has no cache. It calls no tool. */
export async function checkServers(hub: Hub, signal?: AbortSignal): Promise<Report> {
  const findings: Finding[] = [];
  const add = (area: Finding['area'], server: string, tool: string | undefined, flaws: Flaw[]): void => {
    for (const flaw of flaws) findings.push({ level: LEVELS[area], area, server, tool, ...flaw });
  };
  const stopListening = hub.on((event) => {
    if (event.type === 'oddity') add('protocol', event.server, undefined, [{ problem: event.oddity.message }]);
  });
  await hub.refresh({ signal }).finally(stopListening);

  for (const tool of hub.tools) {
    add('protocol', tool.server, tool.name, await schemaFlaws(tool));
    add('portability', tool.server, tool.name, portabilityFlaws(tool));
    add('description', tool.server, tool.name, descriptionFlaws(tool));
  }
  for (const [tool, flaw] of nearDuplicates(hub.tools)) add('description', tool.server, tool.name, [flaw]);

  const servers = hub.status().map(({ name, error, description }): ServerSummary => {
    const tools = hub.tools.filter(({ server }) => server === name);
    const tokens = tools.reduce((sum, tool) => sum + definitionTokens(tool), 0);
    if (error) add('set-up', name, undefined, [{ problem: error }]);
    add('description', name, undefined, budgetFlaws(tools, tokens));
    return { name, started: !error, protocolVersion: description?.protocolVersion, tools: tools.length, tokens };
  });
  return { servers, findings };
}
