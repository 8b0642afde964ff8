import { rmSync } from 'node:fs';
import { oneLine } from '../hub/text-size.js';
import type { Message } from '../models/types.js';
import { messageOf, UsageError } from '../platform/errors.js';
import { didYouMean } from '../platform/suggest.js';
import { ConversationFile, type ConversationInfo, pathOf, readInfo, savedIds } from './conversation-file.js';
import { type Entry, History, messageText } from './history.js';
import { toMarkdown } from './markdown.js';

const TITLE_CHARS = 80;

const newId = (): string => Math.random().toString(36).slice(2, 12).padEnd(10, '0');

/** The saved id that is, or alone starts with, what the user typed. No other text ever becomes a path. */
function findId(typed: string): string {
  const ids = savedIds();
  const [id, ...others] = ids.includes(typed) ? [typed] : ids.filter((saved) => typed && saved.startsWith(typed));
  if (id !== undefined && others.length === 0) return id;
  if (id !== undefined) throw new UsageError(`"${typed}" could be any of: ${[id, ...others].join(', ')}.`);
  const next = didYouMean(typed, ids) || ' "tooldock conversations" lists them.';
  throw new UsageError(`There is no saved conversation "${typed}".${next}`);
}

/** The whole record of a talk with a model. `new Conversation()` lives in memory only. */
export class Conversation {
  /** @internal */
  readonly history = new History();
  /** @internal What the user should hear about saving. The agent takes these and passes them on. */
  readonly warnings: string[] = [];
  #id = newId();
  #saved = false;
  #file: ConversationFile | undefined;
  #failing = false;

  /** A new conversation that is saved as it goes, from its first message on. */
  static async create(): Promise<Conversation> {
    const conversation = new Conversation();
    conversation.#saved = true;
    return conversation;
  }

  /** Takes an id, or the start of one. Opening changes nothing on disk. */
  static async open(id: string): Promise<Conversation> {
    const conversation = await Conversation.create();
    conversation.#id = findId(id);
    conversation.#file = ConversationFile.read(conversation.#id, (entry) => conversation.history.add(entry));
    conversation.history.closeCalls();
    return conversation;
  }

  static async latest(): Promise<Conversation | undefined> {
    const [info] = await Conversation.list();
    return info && Conversation.open(info.id);
  }

  /** Most recently changed first. */
  static async list(): Promise<ConversationInfo[]> {
    const infos = savedIds().flatMap((id) => readInfo(id) ?? []);
    return infos.sort((a, b) => Date.parse(b.updatedAt) - Date.parse(a.updatedAt));
  }

  /** Takes the full id only, since there is no way back. */
  static async delete(id: string): Promise<void> {
    const found = findId(id);
    if (found !== id) throw new UsageError(`Give the full id to delete a conversation. Did you mean "${found}"?`);
    rmSync(pathOf(id), { force: true });
  }

  /** Changes if another process continues the same conversation: this one then goes on in a copy. */
  get id(): string {
    return this.#id;
  }

  /** Every message, including those that the model now sees only as a summary. */
  get messages(): readonly Message[] {
    return this.history.messages;
  }

  /** @internal */
  add(entry: Entry): void {
    if (!this.history.add(entry)) throw new UsageError('A tool message must answer a call in the message before it.');
    if (!this.#saved) return;
    try {
      this.#save(entry);
      this.#failing = false;
    } catch (error) {
      if (!this.#failing) this.warnings.push(`The conversation could not be saved: ${messageOf(error)}`);
      this.#failing = true;
    }
  }

  #save(entry: Entry): void {
    if (this.#file?.append([entry])) return;
    if (this.#file) {
      this.#file.close();
      this.#id = newId();
      this.warnings.push(`Another process changed conversation ${this.#file.id}, so this one goes on as ${this.#id}.`);
    }
    this.#file = ConversationFile.create(this.#id, { title: this.title, createdAt: new Date().toISOString() });
    this.#file.append(this.history.entries());
  }

  /** The start of the first question. */
  get title(): string {
    const [first] = this.messages;
    return first ? oneLine(messageText(first), TITLE_CHARS) : '';
  }

  /** The whole record, with results uncut. */
  toMarkdown(): string {
    return toMarkdown(this.title, this.history);
  }

  /** Lets go of the file. Every message is in it already. */
  async close(): Promise<void> {
    this.#file?.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
