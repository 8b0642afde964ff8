// Servers disagree on how to stream tool calls: an index or id may be missing, empty or shared. This finds the calls.
import { isObject, type JsonObject, stringifyJson } from '../../platform/json.js';
import type { WrittenCall } from '../wire.js';

export interface StreamedCall extends WrittenCall {
  index: unknown;
  /** Gemini's compatible endpoint keeps its signature here. */
  extraContent?: unknown;
}

export const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

function isWhole(json: string): boolean {
  if (!json.trimEnd().endsWith('}')) return false;
  try {
    return isObject(JSON.parse(json));
  } catch {
    return false;
  }
}

export class CallDeltas {
  readonly calls: StreamedCall[] = [];
  readonly #byIndex = new Map<unknown, StreamedCall>();
  readonly #byId = new Map<string, StreamedCall>();
  /** A call whose name came again: either a server's habit, or the start of a second call to the same tool. */
  readonly #renamed = new Set<StreamedCall>();

  add(delta: JsonObject): void {
    const written = isObject(delta.function) ? delta.function : {};
    const index = delta.index ?? undefined;
    const id = textOf(delta.id);
    let name = textOf(written.name);
    const piece = isObject(written.arguments) ? stringifyJson(written.arguments) : textOf(written.arguments);
    if (!id && !name && !piece && !delta.extra_content) return;

    // A server that gives ids would give one to a new call, so this is more of the name.
    const opened = id || index === undefined ? undefined : this.#byIndex.get(index);
    if (opened?.id && !opened.arguments && name !== opened.name) [opened.name, name] = [opened.name + name, ''];

    let call = this.#continued(index, id, name, piece);
    if (call && name && call.name) this.#renamed.add(call);
    if (call && piece.trimStart().startsWith('{') && isWhole(call.arguments)) {
      const sameCall = id ? id === call.id : !this.#renamed.has(call);
      // Some servers open with `{}`, and some close by sending the whole call again.
      if (sameCall && (call.arguments === '{}' || call.arguments === piece)) call.arguments = '';
      else if (this.#renamed.has(call)) call = this.#start(index, call.name);
    }
    call ??= this.#start(index, name);
    call.id ||= id;
    call.name ||= name;
    call.arguments += piece;
    call.extraContent ??= delta.extra_content;
    if (id) this.#byId.set(id, call);
  }

  #start(index: unknown, name: string): StreamedCall {
    const call = { index, id: '', name, arguments: '' };
    this.calls.push(call);
    this.#byIndex.set(index, call);
    return call;
  }

  #continued(index: unknown, id: string, name: string, piece: string): StreamedCall | undefined {
    const known = this.#byId.get(id);
    const latest = index === undefined ? this.calls.at(-1) : this.#byIndex.get(index);
    const call = known && (index === undefined || known.index === index) ? known : latest;
    if (!call || (name && call.name && name !== call.name)) return undefined;
    if (!id || id === call.id) return call;
    // A new id starts a new call, unless it comes with nothing but more of unfinished arguments.
    if (name && call.name) return undefined;
    return !call.id || (piece && !name && !isWhole(call.arguments)) ? call : undefined;
  }
}
