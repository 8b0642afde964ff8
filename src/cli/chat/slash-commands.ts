import { existsSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { listApprovals } from '../../agent/approval-files.js';
import type { Conversation } from '../../agent/conversation.js';
import { expandHome } from '../../config/resolve.js';
import type { Hub } from '../../hub/hub.js';
import { oneLine } from '../../hub/text-size.js';
import type { HubTool } from '../../hub/types.js';
import { providers } from '../../models/providers.js';
import { unlessAborted } from '../../platform/abort.js';
import { UsageError } from '../../platform/errors.js';
import { promptSignature } from '../direct/summaries.js';
import { resolveServers } from '../servers.js';
import { count } from '../terminal/describe.js';
import { approvedNames, revoke } from './approvals.js';
import type { Completable } from './completion.js';
import { findConversation } from './conversations.js';
import type { Row } from './face.js';
import { guideToModel } from './model-guide.js';
import { promptCommands } from './prompts.js';
import { newConversation, type Session } from './session.js';

export interface SlashCommand extends Completable {
  /** What may follow its name. */
  takes?: string;
  run(rest: string, signal: AbortSignal): void | Promise<void>;
}

const KEYS: Row[] = [
  ['Keys'],
  ['@uri', 'attach a resource; type @ to see them'],
  ['Tab', 'complete a command, prompt, argument or resource'],
  ['Alt-Enter', 'start a new line; so does \\ before Enter'],
  ['Up, Down', 'go through history; Ctrl-R finds entries that hold what you typed'],
  ['Ctrl-O', 'unfold the last result'],
  ['Ctrl-C', 'stop the turn and its calls; a second leaves'],
];

/** The first sentence. */
const gist = (text: string | undefined): string =>
  oneLine(text?.trim().split(/(?<=\.)\s+(?=[A-Z])|(?<=。)|\n\n/)[0] ?? '', 140);

function byServer<T extends { server: string }>(items: T[], row: (item: T) => Row): Row[] {
  return items.flatMap((item, index): Row[] =>
    item.server === items[index - 1]?.server ? [row(item)] : [[item.server], row(item)],
  );
}

function serverRows(hub: Hub): Row[] {
  return hub.status().map(({ name, state, listed, error }): Row => {
    const offers = Object.entries({
      tool: hub.tools,
      prompt: hub.prompts,
      resource: [...hub.resources, ...hub.resourceTemplates],
    })
      .map(([noun, items]) => count(items.filter((item) => item.server === name).length, noun))
      .filter((amount) => !amount.startsWith('0'));
    const doing = state === 'idle' ? 'starts when needed' : state;
    return [name, [doing, listed && offers.join(', '), error].filter(Boolean).join(' · ')];
  });
}

/** The chat's own commands. `words` are the servers named on the command line. */
export function slashCommands(session: Session, words: string[], leave: () => void): Map<string, SlashCommand> {
  const { hub, face, agent, options } = session;
  const serverNames = (): string[] => hub.status().map(({ name }) => name);
  const list = (rows: Row[], what: string): void =>
    rows.length > 0 ? face.list(rows) : face.tell(`There are no ${what}.`);
  const switchTo = async (conversation: Conversation): Promise<void> => {
    await agent.conversation.close();
    agent.conversation = conversation;
  };
  const findTools = async (rest: string): Promise<HubTool[]> => {
    if (rest && !serverNames().includes(rest)) return hub.search(rest, { limit: 10 });
    return hub.tools.filter(({ server }) => !rest || server === rest);
  };

  const table: Record<string, SlashCommand> = {
    help: {
      about: 'show commands and keys',
      run() {
        const rows = [...commands].map(([name, { takes, about }]): Row => [`/${name} ${takes ?? ''}`.trim(), about]);
        face.list([['Commands'], ...rows, ...(face.terminal ? KEYS : [])]);
      },
    },
    tools: {
      takes: '[server|words]',
      about: "list the tools, or one server's, or search them",
      values: serverNames,
      run: async (rest) =>
        list(
          byServer(await findTools(rest), (tool) => [tool.name, gist(tool.description)]),
          'such tools',
        ),
    },
    servers: { about: "show each server's state", run: () => list(serverRows(hub), 'servers') },
    prompts: {
      about: "list the servers' prompts; each is a command",
      run() {
        const prompts = [...promptCommands(hub, commands)].map(([name, prompt]) => ({ ...prompt, name }));
        list(
          byServer(prompts, (prompt) => [`/${promptSignature(prompt)}`, gist(prompt.description)]),
          'prompts',
        );
      },
    },
    resources: {
      about: 'list what @ can attach',
      run() {
        const templates = hub.resourceTemplates.map((template) => ({ ...template, uri: template.uriTemplate }));
        const all = [...hub.resources, ...templates].sort((a, b) => a.server.localeCompare(b.server));
        list(
          byServer(all, ({ uri, description, name }) => [`@${uri}`, gist(description ?? name)]),
          'resources',
        );
      },
    },
    approvals: {
      about: 'list the tools that you allowed always',
      run: () =>
        list(
          byServer(listApprovals(), ({ tool }) => [tool, '']),
          'stored approvals',
        ),
    },
    revoke: {
      takes: 'server[.tool]',
      about: 'take back an "always", so that calls ask again',
      values: approvedNames,
      run: (rest) => face.tell(revoke(rest)),
    },
    model: {
      takes: '[provider/id]',
      about: 'change the model; the conversation goes on',
      values: () => [...providers.map(({ name, defaultModel = '' }) => `${name}/${defaultModel}`), 'local'],
      async run(rest, signal) {
        const before = session.modelId;
        // With --base-url, a name is that endpoint's unless it starts with a provider's.
        const named =
          rest === 'local' || [...providers, { name: 'local' }].some(({ name }) => rest.startsWith(`${name}/`));
        if (rest) await session.useModel(rest, named ? undefined : options.baseUrl, signal);
        else {
          face.tell(`The model is ${before}.`);
          if (!face.terminal || !(await guideToModel(session, face.terminal, signal))) return;
        }
        face.tell(`The model is now ${session.modelId}.`);
      },
    },
    reload: {
      takes: '[server]',
      about: 'read the config again and restart the servers, or one',
      values: serverNames,
      async run(rest, signal) {
        const reload = async (): Promise<void> => {
          const running = hub.status().flatMap(({ name, state }) => (state === 'running' ? name : []));
          await hub.update(await resolveServers(words, options));
          if (rest) return hub.restart(rest);
          // Each failure has been reported as it happened.
          await Promise.allSettled(
            running.filter((name) => serverNames().includes(name)).map((name) => hub.restart(name)),
          );
          await hub.refresh({ signal });
        };
        await face.during('Reloading', unlessAborted(reload(), signal));
        list(serverRows(hub), 'servers');
      },
    },
    clear: {
      about: 'start a new conversation',
      async run() {
        await switchTo(await newConversation(options));
        face.terminal?.screen.clear();
        face.tell('Started a new conversation.');
      },
    },
    resume: {
      takes: '[id]',
      about: 'switch to a saved conversation',
      async run(rest, signal) {
        if (!options.save)
          throw new UsageError('A saved conversation goes on being saved, and this chat has --no-save.');
        const conversation = await findConversation(rest || undefined, face.terminal, signal);
        if (!conversation) return;
        await switchTo(conversation);
        face.recap(conversation);
      },
    },
    show: {
      takes: '[number]',
      about: "unfold a call's arguments and result",
      run: (rest) => face.unfold(rest ? Number(rest) : undefined),
    },
    export: {
      takes: '[file]',
      about: 'write this conversation to a new Markdown file',
      run(rest) {
        const path = resolve(
          expandHome(rest.replace(/^(["'])(.*)\1$/, '$2')) || `tooldock-${agent.conversation.id}.md`,
        );
        if (existsSync(path)) throw new UsageError(`${path} already exists. Give another name.`);
        writeFileSync(path, agent.conversation.toMarkdown(), { flag: 'wx', mode: 0o600 });
        face.tell(`Wrote ${path}`);
      },
    },
    exit: { about: 'leave; so do /quit and Ctrl-D', run: leave },
  };
  const commands = new Map(Object.entries(table));
  return commands;
}
