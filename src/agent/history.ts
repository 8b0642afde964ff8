import type { Message, ToolCall, ToolMessage } from '../models/types.js';

export interface Summary {
  text: string;
  /** How many messages, from the first on, it stands for. */
  covers: number;
}

/** One step of a conversation. `whole` is the full text of a result that was cut for the model. */
export type Entry = { message: Message; whole?: string } | { summary: Summary };

const INTERRUPTED = 'The program stopped before this call returned. It may or may not have taken effect.';

/** Messages in an order that every provider accepts: each call is followed by exactly one result. */
export class History {
  readonly messages: Message[] = [];
  readonly wholeResults = new Map<string, string>();
  readonly callIds = new Set<string>();
  summary: Summary | undefined;
  /** The latest calls, each with whether it has its result. */
  #latest: { call: ToolCall; answered: boolean }[] = [];

  /** Returns false, and changes nothing, for a result that no call is waiting for. */
  add(entry: Entry): boolean {
    if ('message' in entry && entry.message.role === 'tool') return this.#answer(entry.message, entry.whole);
    this.closeCalls();
    if ('summary' in entry) {
      this.summary = entry.summary;
      return true;
    }
    const { message } = entry;
    this.messages.push(message);
    this.#latest = message.role === 'assistant' ? message.toolCalls.map((call) => ({ call, answered: false })) : [];
    for (const { call } of this.#latest) this.callIds.add(call.id);
    return true;
  }

  /** Gives a result to each call that lacks one, as after a kill. */
  closeCalls(): void {
    for (const { call, answered } of this.#latest) {
      if (answered) continue;
      const content = [{ type: 'text' as const, text: INTERRUPTED }];
      this.#answer({ role: 'tool', callId: call.id, name: call.name, content, isError: true });
    }
  }

  /** Results arrive in any order, but models without call ids pair them by position. */
  #answer(message: ToolMessage, whole?: string): boolean {
    const at = this.#latest.findIndex(({ call, answered }) => !answered && call.id === message.callId);
    const slot = this.#latest[at];
    if (!slot) return false;
    const later = this.#latest.slice(at + 1).filter(({ answered }) => answered).length;
    slot.answered = true;
    this.messages.splice(this.messages.length - later, 0, message);
    if (whole !== undefined) this.wholeResults.set(message.callId, whole);
    return true;
  }

  /** Entries that would build this history again. */
  entries(): Entry[] {
    const entries: Entry[] = this.messages.map((message) => ({
      message,
      whole: message.role === 'tool' ? this.wholeResults.get(message.callId) : undefined,
    }));
    // First, because a summary that came last would close calls that are still running.
    return this.summary ? [{ summary: this.summary }, ...entries] : entries;
  }
}

/** A message's text, with images described. */
export function messageText(message: Message): string {
  if (message.role === 'assistant') return message.text;
  return message.content.map((part) => (part.type === 'text' ? part.text : `[image: ${part.mimeType}]`)).join('\n');
}
