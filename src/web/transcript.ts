// A conversation as the page shows it, built from saved messages and from the agent's events.
import { isDeepStrictEqual } from 'node:util';
import type { Conversation } from '../agent/conversation.js';
import type { AgentCall, AgentEvent } from '../agent/events.js';
import { messageText } from '../agent/history.js';
import { UNANSWERED } from '../agent/messages.js';
import type { Hub } from '../hub/hub.js';
import type { Secrets } from '../inspect/secrets.js';
import type { Board } from './board.js';
import { plainText } from './outcome.js';
import type { CallItem, ChatItem } from './views.js';

/** A secret may arrive in pieces, so the word that is still being written is held back. */
function withoutLastWord(text: string): string {
  const unfinished = /[!-~]*$/.exec(text.slice(-256))?.[0] ?? '';
  return text.slice(0, text.length - unfinished.length);
}

export const maskCall = (call: AgentCall, secrets: Secrets): AgentCall => ({
  ...call,
  name: secrets.mask(call.name),
  tool: secrets.mask(call.tool),
  arguments: secrets.mask(call.arguments),
});

export class Transcript {
  readonly #board: Board;
  readonly #secrets: Secrets;
  readonly #onResize: () => void;
  readonly #calls = new Map<string, number>();
  #items: ChatItem[] = [];
  /** The index of the reply that is streaming. */
  #reply: number | undefined;

  constructor(board: Board, secrets: Secrets, onResize: () => void) {
    this.#board = board;
    this.#secrets = secrets;
    this.#onResize = onResize;
  }

  get length(): number {
    return this.#items.length;
  }

  load({ messages, history }: Conversation, hub: Hub): void {
    for (const index of this.#items.keys()) this.#board.post(`item:${index}`);
    this.#items = [];
    this.#calls.clear();
    const tools = new Map(hub.tools.map((tool) => [tool.qualifiedName, tool]));
    for (const message of messages) {
      if (isDeepStrictEqual(message, UNANSWERED)) continue;
      if (message.role === 'user') this.add({ kind: 'user', text: messageText(message) });
      else if (message.role === 'tool') {
        const whole = history.wholeResults.get(message.callId);
        const images = message.content.filter(({ type }) => type === 'image');
        const content = whole === undefined ? message.content : [{ type: 'text' as const, text: whole }, ...images];
        this.#updateCall(message.callId, { outcome: message.isError ? 'error' : 'ok', result: { content } });
      } else {
        const { text, reasoning = '', toolCalls } = message;
        if (text || reasoning) this.add({ kind: 'assistant', text, reasoning });
        for (const call of toolCalls) {
          const tool = tools.get(call.name);
          this.add({ kind: 'call', call: { ...call, server: tool?.server, tool: tool?.name ?? call.name } });
        }
      }
    }
    this.#onResize();
  }

  add(item: ChatItem): number {
    const index = this.#items.push(item) - 1;
    if (item.kind === 'call') this.#calls.set(item.call.id, index);
    this.#post(index);
    this.#onResize();
    return index;
  }

  follow(event: AgentEvent): void {
    switch (event.type) {
      case 'text':
      case 'reasoning': {
        this.#reply ??= this.add({ kind: 'assistant', text: '', reasoning: '' });
        const reply = this.#items[this.#reply];
        if (reply?.kind === 'assistant') reply[event.type] += event.text;
        this.#post(this.#reply);
        break;
      }
      case 'retry':
        if (this.#reply !== undefined) this.#items[this.#reply] = { kind: 'assistant', text: '', reasoning: '' };
        this.endReply();
        this.add({ kind: 'warning', text: event.reason });
        break;
      case 'response':
        this.endReply();
        break;
      case 'call':
        this.add({ kind: 'call', call: event.call });
        break;
      case 'running':
        this.#updateCall(event.call.id, { call: event.call });
        break;
      case 'progress':
        this.#updateCall(event.call.id, { progress: event.progress });
        break;
      case 'result': {
        const { call, outcome, result, duration } = event;
        this.#updateCall(call.id, { call, outcome, result, duration });
        break;
      }
      case 'summarised':
        this.add({ kind: 'summarised' });
        break;
      case 'warning':
        this.add({ kind: 'warning', text: event.message });
    }
  }

  endReply(): void {
    if (this.#reply !== undefined) this.#post(this.#reply);
    this.#reply = undefined;
  }

  /** A turn that is stopped tells of no more results. */
  endCalls(): void {
    for (const [id, index] of this.#calls) {
      if (!(this.#items[index] as CallItem).outcome) this.#updateCall(id, { outcome: 'aborted' });
    }
  }

  #updateCall(id: string, change: Partial<CallItem>): void {
    const index = this.#calls.get(id);
    if (index === undefined) return;
    Object.assign(this.#items[index] as CallItem, change);
    this.#post(index);
  }

  #post(index: number): void {
    this.#board.post(`item:${index}`, () => this.#shown(index));
  }

  #shown(index: number): ChatItem {
    const item = this.#items[index] as ChatItem;
    const secrets = this.#secrets;
    if (item.kind === 'call') {
      const { call, result, progress } = item;
      const masked = { result: secrets.mask(result, call.server), progress: secrets.mask(progress) };
      return { ...item, ...masked, call: maskCall(call, secrets) };
    }
    const show = (text: string): string => secrets.mask(index === this.#reply ? withoutLastWord(text) : text);
    if (item.kind === 'assistant') return { ...item, text: show(item.text), reasoning: show(item.reasoning) };
    return 'text' in item ? { ...item, text: plainText(item.text, secrets) } : item;
  }
}
