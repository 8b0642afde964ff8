// Traffic, paired and timed. It stays here as text; the page asks only for the rows that it shows.
import type { ModelExchange } from '../agent/events.js';
import { oneLine } from '../hub/text-size.js';
import { RECORDING_HEADER, type RecordedMessage } from '../inspect/recording.js';
import { UsageError } from '../platform/errors.js';
import { isObject, stringifyJson } from '../platform/json.js';
import type { Params } from '../protocol/types.js';
import { timelineOf } from './timeline.js';
import type { TraceFilter, TraceRow, TraceWindow } from './views.js';

const SUBJECT_CHARS = 120;
const MAX_WINDOW_ROWS = 500;
/** A full trace makes this much room at once, so that rows do not shift with every message. */
const KEPT_SHARE = 0.9;

export interface TraceLimits {
  maxTraceMessages: number;
  maxTraceBytes: number;
}

/** One message, as JSON text. */
export interface Recorded extends Pick<RecordedMessage, 'time' | 'direction'> {
  order: number;
  text: string;
}

interface Entry {
  row: TraceRow;
  /** Absent for a model. */
  connection?: string;
  /** What its answer will be filed under. */
  key?: string;
  messages: Recorded[];
  /** The last words searched for, and whether it has them. */
  searched?: string;
  found?: boolean;
}

function subjectOf({ name, uri, ref, taskId, message, data, progress, total }: Params = {}): string {
  const steps = total === undefined ? progress : `${progress}/${total}`;
  const subject = name ?? uri ?? taskId ?? message ?? data ?? steps ?? (isObject(ref) ? (ref.name ?? ref.uri) : '');
  return oneLine(typeof subject === 'string' ? subject : stringifyJson(subject ?? null), SUBJECT_CHARS);
}

export class Trace {
  readonly #limits: TraceLimits;
  readonly #open = new Map<string, Entry>();
  readonly #peers = new Set<string>();
  /** The latest opening and lists of each server. A recording needs them, so they outlast the rows. */
  readonly #essentials = new Map<string, Entry[]>();
  #entries: Entry[] = [];
  #order = 0;
  #messages = 0;
  #bytes = 0;
  #dropped: TraceWindow['dropped'];

  constructor(limits: TraceLimits) {
    this.#limits = limits;
  }

  addMessage({ time, server, connection, direction, message }: RecordedMessage): void {
    // A server may send anything at all, and that is when a trace is wanted most.
    const { id, method, params, result, error } = isObject(message) ? message : ({} as typeof message);
    const keyOf = (sentByThisSide: boolean, requestId: unknown): string =>
      `${connection} ${sentByThisSide === (direction === 'to-server')} ${stringifyJson(requestId)}`;
    const asked = method === undefined ? this.#open.get(keyOf(false, id)) : undefined;
    if (asked) {
      this.#end(asked, error || result?.isError ? 'error' : 'ok', time);
      if (result && (result.capabilities || asked.row.method.endsWith('/list'))) this.#keep(asked);
      this.#append(asked, time, direction, message);
      return;
    }
    const given = isObject(params) ? params : undefined;
    const cancelled = method === 'notifications/cancelled' && this.#open.get(keyOf(true, given?.requestId));
    if (cancelled) Object.assign(cancelled.row, { state: 'cancelled', duration: time - cancelled.row.time });
    const isRequest = method !== undefined && id !== undefined;
    const entry = this.#begin(isRequest ? keyOf(true, id) : undefined, {
      time,
      peer: server,
      direction,
      kind: isRequest ? 'request' : 'notification',
      method: typeof method === 'string' ? oneLine(method, SUBJECT_CHARS) : '?',
      subject: subjectOf(given ?? { message: error?.message }),
      state: isRequest ? 'pending' : method === undefined ? 'error' : 'ok',
    });
    entry.connection = connection;
    this.#append(entry, time, direction, message);
  }

  addModelExchange({ id, model, purpose, ...step }: ModelExchange, time: number): void {
    const key = `model ${id}`;
    if (step.type === 'request') {
      const row = { time, peer: model, direction: 'to-server', kind: 'model', state: 'pending' } as const;
      const entry = this.#begin(key, { ...row, method: `model/${purpose}`, subject: '' });
      this.#append(entry, time, 'to-server', step.request);
      return;
    }
    const entry = this.#open.get(key);
    if (!entry) return;
    const { type, duration, ...reply } = step;
    if (step.type === 'reply') {
      const { toolCalls, text } = step.message;
      entry.row.subject = oneLine(toolCalls.map(({ name }) => name).join(', ') || text, SUBJECT_CHARS);
    }
    this.#end(entry, type === 'reply' ? 'ok' : 'error', time);
    this.#append(entry, time, 'from-server', reply);
  }

  /** No answer can come any more from this server, or from any if none is named. */
  giveUp(server?: string): void {
    for (const { row } of this.#open.values()) {
      if (row.state === 'pending' && (server ?? row.peer) === row.peer) row.state = 'unanswered';
    }
  }

  /** Requests under way stay, since their answers are still to come. */
  clear(): void {
    this.#drop(({ row }) => row.state !== 'pending');
    this.#dropped = undefined;
  }

  /** Without `from`, the last rows. */
  window(filter: TraceFilter, from: number | undefined, count: number): TraceWindow {
    const rows = this.#matching(filter).map(({ row }) => row);
    const size = Math.min(count, MAX_WINDOW_ROWS);
    const first = Math.max(0, Math.min(from ?? rows.length, rows.length - size));
    return {
      total: rows.length,
      from: first,
      rows: rows.slice(first, first + size),
      messages: this.#messages,
      dropped: this.#dropped,
      peers: [...this.#peers],
      timeline: timelineOf(rows),
    };
  }

  entry(id: number): { row: TraceRow; messages: Recorded[] } {
    const entry = this.#entries.findLast(({ row }) => row.id === id);
    if (!entry) throw new UsageError('This message is no longer in the trace.');
    return { row: entry.row, messages: entry.messages };
  }

  /** The servers' traffic as the lines of a recording. */
  recordingLines(): string[] {
    const entries = new Set([...[...this.#essentials.values()].flat(), ...this.#entries]);
    const lines = [...entries].flatMap(({ row, connection, messages }) =>
      (connection ? messages : []).map(({ order, time, direction, text }) => {
        const envelope = stringifyJson({ time: Math.round(time), server: row.peer, connection, direction });
        return { order, line: `${envelope.slice(0, -1)},"message":${text}}` };
      }),
    );
    return [stringifyJson(RECORDING_HEADER), ...lines.sort((a, b) => a.order - b.order).map(({ line }) => line)];
  }

  /** A line for each row that passes the filter, model requests included. */
  rowLines(filter: TraceFilter): string[] {
    const lines = this.#matching(filter).map(
      ({ row, messages }) => `${stringifyJson(row).slice(0, -1)},"messages":[${messages.map(({ text }) => text)}]}`,
    );
    return [stringifyJson({ format: 'tooldock-trace', version: 1 }), ...lines];
  }

  #matching({ words = '', peer, only }: TraceFilter): Entry[] {
    const patterns = (words.match(/\S+/g) ?? []).map((word) => new RegExp(word.replace(/\W/g, '\\$&'), 'i'));
    return this.#entries.filter((entry) => {
      const { row, messages } = entry;
      if ((peer && row.peer !== peer) || (only && row.kind !== only && row.state !== only)) return false;
      if (patterns.length === 0) return true;
      if (entry.searched !== words) {
        const texts = [row.peer, row.method, ...messages.map(({ text }) => text)];
        entry.searched = words;
        entry.found = patterns.every((pattern) => texts.some((text) => pattern.test(text)));
      }
      return entry.found;
    });
  }

  #begin(key: string | undefined, row: Omit<TraceRow, 'id' | 'bytes'>): Entry {
    const entry: Entry = { row: { id: this.#order, bytes: 0, ...row }, key, messages: [] };
    this.#entries.push(entry);
    this.#peers.add(row.peer);
    if (key) this.#open.set(key, entry);
    return entry;
  }

  #end(entry: Entry, state: TraceRow['state'], time: number): void {
    if (entry.row.state !== 'cancelled') Object.assign(entry.row, { state, duration: time - entry.row.time });
    this.#forgetKey(entry);
  }

  #forgetKey(entry: Entry): void {
    if (entry.key && this.#open.get(entry.key) === entry) this.#open.delete(entry.key);
    entry.key = undefined;
  }

  #keep(entry: Entry): void {
    const key = `${entry.row.peer} ${entry.row.method}`;
    const isLaterPage = entry.messages[0]?.text.includes('"cursor":');
    if (!(isLaterPage && this.#essentials.get(key)?.push(entry))) this.#essentials.set(key, [entry]);
  }

  #append(entry: Entry, time: number, direction: Recorded['direction'], message: unknown): void {
    const text = stringifyJson(message);
    const bytes = Buffer.byteLength(text);
    entry.messages = [...entry.messages, { order: this.#order++, time, direction, text }];
    entry.searched = undefined;
    entry.row.bytes += bytes;
    this.#bytes += bytes;
    this.#messages++;
    this.#makeRoom(entry);
  }

  #makeRoom(newest: Entry): void {
    const { maxTraceMessages, maxTraceBytes } = this.#limits;
    const exceeds = (share: number): boolean =>
      this.#messages > maxTraceMessages * share || this.#bytes > maxTraceBytes * share;
    if (!exceeds(1)) return;
    const before = this.#messages;
    const setting = before > maxTraceMessages ? '--max-trace-messages' : '--max-trace-bytes';
    // A request under way goes last, so that its answer finds it.
    this.#drop((entry) => entry !== newest && entry.row.state !== 'pending' && exceeds(KEPT_SHARE));
    if (exceeds(1)) this.#drop((entry) => entry !== newest && exceeds(KEPT_SHARE));
    this.#dropped = { messages: (this.#dropped?.messages ?? 0) + before - this.#messages, setting };
  }

  #drop(goes: (entry: Entry) => boolean): void {
    this.#entries = this.#entries.filter((entry) => {
      if (!goes(entry)) return true;
      this.#messages -= entry.messages.length;
      this.#bytes -= entry.row.bytes;
      this.#forgetKey(entry);
      return false;
    });
  }
}
