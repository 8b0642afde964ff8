import { Conversation } from '../../agent/conversation.js';
import { UsageError } from '../../platform/errors.js';
import type { GlobalOptions } from '../options.js';
import { note, print, printJson } from '../output.js';
import type { Terminal } from '../terminal/terminal.js';

const NONE_SAVED = 'There are no saved conversations yet.';

/** Swedish writes dates as ISO 8601 does, in local time. */
const localTime = (iso: string): string =>
  new Date(iso).toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'short' });

export async function latestConversation(): Promise<Conversation> {
  const latest = await Conversation.latest();
  if (!latest) throw new UsageError(NONE_SAVED);
  return latest;
}

/** By its id, or else by asking. Undefined if the user backs out. */
export async function findConversation(
  id: string | undefined,
  terminal: Terminal | undefined,
  signal: AbortSignal,
): Promise<Conversation | undefined> {
  if (id !== undefined) return Conversation.open(id);
  const saved = await Conversation.list();
  if (saved.length === 0) throw new UsageError(NONE_SAVED);
  if (!terminal)
    throw new UsageError(
      'There is no terminal to choose on. Give an id from "tooldock conversations", or use --continue.',
    );
  const choices = saved.map(({ id, title, updatedAt }) => ({ value: id, label: `${localTime(updatedAt)}  ${title}` }));
  const chosen = await terminal.dialog(signal, (dialog) => dialog.choose({ question: 'Which conversation?' }, choices));
  return chosen === undefined ? undefined : Conversation.open(chosen);
}

export async function listConversations({ json }: GlobalOptions): Promise<void> {
  const saved = await Conversation.list();
  if (json) printJson(saved);
  else if (saved.length === 0) note(NONE_SAVED);
  else print(saved.map(({ id, title, updatedAt }) => `${id}  ${localTime(updatedAt)}  ${title}`).join('\n'));
}

export async function exportConversation(id: string | undefined, { json }: GlobalOptions): Promise<void> {
  const conversation = await (id === undefined ? latestConversation() : Conversation.open(id));
  if (json) printJson({ id: conversation.id, title: conversation.title, messages: conversation.messages });
  else print(conversation.toMarkdown());
  await conversation.close();
}

export async function deleteConversations(ids: string[]): Promise<void> {
  for (const id of new Set(ids)) {
    await Conversation.delete(id);
    note(`Deleted ${id}.`);
  }
}
