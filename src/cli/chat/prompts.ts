// Servers' prompts as slash commands.
import { toPart } from '../../agent/messages.js';
import { splitCommandLine } from '../../config/index.js';
import type { Hub } from '../../hub/hub.js';
import type { HubPrompt } from '../../hub/types.js';
import type { Message } from '../../models/types.js';
import { UsageError } from '../../platform/errors.js';
import { contentText } from '../../protocol/content.js';
import { type Pairs, promptArguments, readPairs } from '../direct/pairs.js';
import { dim } from '../terminal/style.js';
import type { Terminal } from '../terminal/terminal.js';

/** Each prompt by its plain name, or as `server:name` where another prompt or a command has that name. */
export function promptCommands(hub: Hub, commands: ReadonlyMap<string, unknown>): Map<string, HubPrompt> {
  const uses = new Map<string, number>();
  for (const { name } of hub.prompts) uses.set(name, (uses.get(name) ?? 0) + 1);
  const commandFor = ({ name, server }: HubPrompt): string =>
    (uses.get(name) === 1 && !commands.has(name) ? name : `${server}:${name}`).replace(/[\s/]+/g, '-');
  return new Map(hub.prompts.map((prompt) => [commandFor(prompt), prompt]));
}

/** Takes `name=value`, and bare values in the prompt's order. A prompt with one argument takes the whole text. */
function readArguments({ name, arguments: declared = [] }: HubPrompt, text: string): Pairs {
  const only = declared.length === 1 ? declared[0]?.name : undefined;
  if (only && text && !text.startsWith(`${only}=`)) return new Map([[only, [text.replace(/^"([^"]*)"$/, '$1')]]]);
  const words = splitCommandLine(text);
  const isPair = (word: string): boolean => /^[\p{L}\p{N}_.-]+=/u.test(word);
  const pairs = readPairs(words.filter(isPair));
  for (const value of words.filter((word) => !isPair(word))) {
    const next = declared.find((argument) => !pairs.has(argument.name));
    if (!next) throw new UsageError(`"${name}" has no argument left for "${value}". Quote a value that has spaces.`);
    pairs.set(next.name, [value]);
  }
  return pairs;
}

/** Gets a prompt's messages, asking for required arguments that are missing. Undefined if the user backs out. */
export async function fillPrompt(
  hub: Hub,
  prompt: HubPrompt,
  text: string,
  { terminal, signal }: { terminal?: Terminal; signal: AbortSignal },
): Promise<Message[] | undefined> {
  const pairs = readArguments(prompt, text);
  for (const { name, description = '', required } of prompt.arguments ?? []) {
    if (!terminal || !required || pairs.has(name)) continue;
    const value = await terminal.dialog(signal, (dialog) =>
      dialog.text({
        question: name,
        details: description ? dialog.lines(description, dim) : [],
        check: (answer) => (answer ? undefined : 'An answer is required.'),
      }),
    );
    if (value === undefined) return undefined;
    pairs.set(name, [value]);
  }
  const params = { name: prompt.qualifiedName, arguments: promptArguments(pairs, prompt) };
  const { messages } = await hub.getPrompt(params, { signal });
  if (messages.length === 0) throw new Error(`${prompt.server} gave no messages for "${prompt.name}".`);
  return messages.map(({ role, content }) =>
    role === 'user' ? { role, content: [toPart(content)] } : { role, text: contentText(content), toolCalls: [] },
  );
}
