import type { Hub } from '../../hub/hub.js';
import type { HubPrompt, HubResourceTemplate } from '../../hub/types.js';
import type { CompleteRequestParams } from '../../protocol/types.js';
import { MENTION_START, templatePrefix } from './mentions.js';
import { promptCommands } from './prompts.js';

export interface Suggestion {
  text: string;
  hint?: string;
  /** More must be typed straight after it. */
  partial?: boolean;
}

export interface Suggestions {
  /** Where the text that a suggestion replaces begins. */
  start: number;
  items: Suggestion[];
}

/** A slash command, as far as completion cares. */
export interface Completable {
  about: string;
  values?(): string[];
}

const MAX_SUGGESTIONS = 100;
const MENTION = new RegExp(`${MENTION_START}(\\S*)$`, 'u');

/** Those that start with what was typed come first, then those that hold it. */
function matching(items: Suggestion[], typed: string, anywhere = typed): Suggestion[] {
  const starts = (item: Suggestion): boolean => item.text.toLowerCase().startsWith(typed.toLowerCase());
  const holds = (item: Suggestion): boolean =>
    anywhere.length > 1 && item.text.toLowerCase().includes(anywhere.toLowerCase());
  return [...items.filter(starts), ...items.filter((item) => !starts(item) && holds(item))].slice(0, MAX_SUGGESTIONS);
}

async function askServer(
  hub: Hub,
  server: string,
  params: CompleteRequestParams,
  signal: AbortSignal,
): Promise<string[]> {
  if (!hub.status().find(({ name }) => name === server)?.description?.capabilities.completions) return [];
  const { completion } = await hub.use(server, (client) => client.complete(params, { signal }), { signal });
  return completion.values.slice(0, MAX_SUGGESTIONS).map(String);
}

async function promptArgument(
  hub: Hub,
  prompt: HubPrompt,
  words: string[],
  signal: AbortSignal,
): Promise<Suggestion[]> {
  const typed = words.at(-1) ?? '';
  const pair = (word: string): string[] => /^([^=]+)=["']?(.*?)["']?$/.exec(word)?.slice(1) ?? [];
  const given: Record<string, string> = Object.fromEntries(
    words
      .slice(0, -1)
      .map(pair)
      .filter(([name]) => name),
  );
  const [name, value = ''] = pair(typed);
  if (name === undefined) {
    const open = (prompt.arguments ?? []).filter((argument) => !Object.hasOwn(given, argument.name));
    return matching(
      open.map(({ name, description }) => ({ text: `${name}=`, hint: description, partial: true })),
      typed,
    );
  }
  const ref = { type: 'ref/prompt', name: prompt.name } as const;
  const values = await askServer(
    hub,
    prompt.server,
    { ref, argument: { name, value }, context: { arguments: given } },
    signal,
  );
  return values.map((each) => ({ text: `${name}=${/[\s'"]/.test(each) ? `"${each.replaceAll('"', '\\"')}"` : each}` }));
}

/** Asks the server about the variable of the template that the typed URI has reached. */
async function templateVariable(
  hub: Hub,
  template: HubResourceTemplate,
  typed: string,
  signal: AbortSignal,
): Promise<Suggestion[]> {
  const [prefix = '', ...parts] = template.uriTemplate.split(/\{\+?([\w.]+)\}/);
  const given: Record<string, string> = {};
  let at = prefix.length;
  for (let index = 0; index < parts.length; index += 2) {
    const [name = '', rest = ''] = parts.slice(index, index + 2);
    const literal = rest.replace(/\{.*/, '');
    const end = literal ? typed.indexOf(literal, at) : -1;
    if (end !== -1) {
      given[name] = decodeURIComponent(typed.slice(at, end));
      at = end + literal.length;
      continue;
    }
    const ref = { type: 'ref/resource', uri: template.uriTemplate } as const;
    const argument = { name, value: decodeURIComponent(typed.slice(at)) };
    const values = await askServer(hub, template.server, { ref, argument, context: { arguments: given } }, signal);
    const partial = index + 2 < parts.length;
    return values.map((value) => ({
      text: `@${typed.slice(0, at)}${value.replace(/[\s%?#]/g, encodeURIComponent)}${literal}`,
      partial,
    }));
  }
  return [];
}

async function mention(hub: Hub, typed: string, signal: AbortSignal): Promise<Suggestion[]> {
  const reached = hub.resourceTemplates.filter((template) => typed.startsWith(templatePrefix(template)));
  const listed = [
    ...hub.resources.map(({ uri, name, description }) => ({ text: `@${uri}`, hint: description ?? name })),
    ...hub.resourceTemplates
      .filter((template) => !reached.includes(template))
      .map((template) => ({ text: `@${templatePrefix(template)}`, hint: template.uriTemplate, partial: true })),
  ];
  const filled = await Promise.all(
    reached.map((template) => templateVariable(hub, template, typed, signal).catch(() => [])),
  );
  return [
    ...new Map([...matching(listed, `@${typed}`, typed), ...filled.flat()].map((item) => [item.text, item])).values(),
  ];
}

/** What could follow `before`, the text up to the caret. */
export async function complete(
  hub: Hub,
  commands: Map<string, Completable>,
  before: string,
  signal: AbortSignal,
): Promise<Suggestions | undefined> {
  if (!before.startsWith('/')) {
    const typed = MENTION.exec(before.slice(-2000))?.[1];
    if (typed === undefined) return undefined;
    return { start: before.length - typed.length - 1, items: await mention(hub, typed, signal) };
  }
  const [command = '', ...words] = before.slice(1).split(/\s+/);
  const prompts = promptCommands(hub, commands);
  const typed = words.at(-1);
  if (typed === undefined) {
    const all = [
      ...[...commands].map(([name, { about }]) => ({ text: `/${name}`, hint: about })),
      ...[...prompts].map(([name, prompt]) => ({ text: `/${name}`, hint: prompt.description ?? prompt.server })),
    ];
    return { start: 0, items: matching(all, before, command) };
  }
  const prompt = prompts.get(command);
  const values = (commands.get(command)?.values?.() ?? []).map((text) => ({ text, partial: text.endsWith('/') }));
  const items = prompt ? await promptArgument(hub, prompt, words, signal) : matching(values, typed);
  return { start: before.length - typed.length, items: items.filter((item) => item.text !== typed) };
}
