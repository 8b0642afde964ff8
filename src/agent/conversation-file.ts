// A saved conversation is JSON Lines: a header, then numbered entries. Lines are only ever added.
import { closeSync, fstatSync, openSync, readdirSync, readFileSync, readSync, statSync, writeSync } from 'node:fs';
import { UsageError } from '../platform/errors.js';
import { makePrivateFolder } from '../platform/files.js';
import { homePath } from '../platform/home.js';
import { isObject, type JsonObject, parseJson, stringifyJson } from '../platform/json.js';
import type { Entry } from './history.js';
import { isMessage } from './messages.js';

const VERSION = 1;
const EXTENSION = '.jsonl';
const HEADER_BYTES = 2048;
/** Ends a line that a kill left open. The tab tells it from a line that was damaged later. */
const LATE_ENDING = '\t\n';

export interface ConversationInfo {
  id: string;
  /** The start of the first question. */
  title: string;
  /** ISO 8601. */
  createdAt: string;
  updatedAt: string;
}

type Header = Pick<ConversationInfo, 'title' | 'createdAt'>;

export const pathOf = (id: string): string => homePath('data', 'conversations', id + EXTENSION);

export function savedIds(): string[] {
  const folder = homePath('data', 'conversations');
  if (!statSync(folder, { throwIfNoEntry: false })) return [];
  return readdirSync(folder).flatMap((name) => (name.endsWith(EXTENSION) ? name.slice(0, -EXTENSION.length) : []));
}

/** Undefined for a line that is no JSON object, such as one that a kill cut short. */
function readLine(line: string): JsonObject | undefined {
  try {
    const value = parseJson(line.trim(), Number.POSITIVE_INFINITY);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Reads the header alone, however long the conversation. Undefined if there is none, or the file has just gone. */
export function readInfo(id: string): ConversationInfo | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(pathOf(id), 'r');
    const start = Buffer.allocUnsafe(HEADER_BYTES);
    const header = readLine(start.toString('utf8', 0, readSync(descriptor, start)).split('\n', 1).join());
    if (typeof header?.title !== 'string') return undefined;
    const updatedAt = fstatSync(descriptor).mtime.toISOString();
    return { id, title: header.title, createdAt: String(header.createdAt), updatedAt };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function isEntry({ message, summary }: JsonObject): boolean {
  if (isObject(summary)) return typeof summary.text === 'string' && Number.isInteger(summary.covers);
  return isMessage(message);
}

/**
 * Takes no lock, which a killed process would leave behind. A writer instead notices from the file's size that another
 * has written, and of two entries that raced for one number, readers take the first.
 */
export class ConversationFile {
  readonly id: string;
  #descriptor: number | undefined;
  #size = 0;
  #entries = 0;
  /** What a failed write left over. It goes out ahead of the next entry. */
  #unwritten = Buffer.alloc(0);

  private constructor(id: string) {
    this.id = id;
  }

  /** Nothing is written before the first `append`. */
  static create(id: string, header: Header): ConversationFile {
    const file = new ConversationFile(id);
    file.#unwritten = Buffer.from(`${stringifyJson({ version: VERSION, ...header })}\n`);
    return file;
  }

  static read(id: string, onEntry: (entry: Entry) => void): ConversationFile {
    const path = pathOf(id);
    const bytes = readFileSync(path);
    const file = new ConversationFile(id);
    const damaged = (line: number): UsageError =>
      new UsageError(`${path} is damaged at or before line ${line}. Mend the file, or delete the conversation.`);
    for (let start = 0, line = 1; line === 1 || start < bytes.length; line++) {
      const end = bytes.indexOf('\n', start) + 1 || bytes.length;
      const text = bytes.toString('utf8', start, end);
      const record = readLine(text);
      start = end;
      if (line === 1) {
        if (typeof record?.version !== 'number') throw damaged(line);
        if (record.version === VERSION) continue;
        throw new UsageError(`${path} has format version ${record.version}, and this tooldock reads ${VERSION}.`);
      }
      if (!record && text.trim() && text.endsWith('\n') && !text.endsWith(LATE_ENDING)) throw damaged(line);
      if (!record || Number(record.n) < file.#entries) continue;
      if (record.n !== file.#entries++ || !isEntry(record)) throw damaged(line);
      onEntry(record as Entry);
    }
    file.#size = bytes.length;
    if (bytes.at(-1) !== 0x0a) file.#unwritten = Buffer.from(LATE_ENDING);
    return file;
  }

  /** Returns false if the file is no longer ours alone. Once this returns true, a kill cannot lose the entries. */
  append(entries: Entry[]): boolean {
    const lines = entries.map((entry) => Buffer.from(`${stringifyJson({ n: this.#entries++, ...entry })}\n`));
    this.#unwritten = Buffer.concat([this.#unwritten, ...lines]);
    if (this.#descriptor === undefined) {
      makePrivateFolder(homePath('data', 'conversations'));
      if (this.#size > 0 && !statSync(pathOf(this.id), { throwIfNoEntry: false })) return false;
      this.#descriptor = openSync(pathOf(this.id), 'a', 0o600);
    }
    if (!this.#isOurs(this.#descriptor)) return false;
    while (this.#unwritten.length > 0) {
      const written = writeSync(this.#descriptor, this.#unwritten);
      this.#size += written;
      this.#unwritten = this.#unwritten.subarray(written);
    }
    return this.#isOurs(this.#descriptor);
  }

  #isOurs(descriptor: number): boolean {
    const { size, nlink } = fstatSync(descriptor);
    return size === this.#size && nlink > 0;
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}
