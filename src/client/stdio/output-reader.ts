// Finds the messages in a server's stdout, whatever else it prints there.
import { LocalError, messageOf } from '../../platform/errors.js';
import { parseJson } from '../../platform/json.js';
import type { Caller } from '../../rpc/caller.js';
import { idFromEdges, type LineListener } from '../../rpc/lines.js';

const MESSAGE_START = /\{\s*"(?:jsonrpc|id|result|method|error)"\s*:/g;
/** Keeps a line full of false starts from costing quadratic time. */
const MAX_STARTS_TRIED = 4;
const EDGE_LENGTH = 256;

export class OutputReader implements LineListener {
  readonly #caller: Caller;
  readonly #onLogLine: (line: string) => void;
  #warned = false;

  constructor(caller: Caller, onLogLine: (line: string) => void) {
    this.#caller = caller;
    this.#onLogLine = onLogLine;
  }

  onLine(line: string, damaged: boolean): void {
    const { limits, onOddity } = this.#caller.setup;
    if (damaged) {
      onOddity('invalid-encoding', 'its output holds bytes that are not UTF-8 (GBK, perhaps). Make it write UTF-8.');
    }
    let value: unknown;
    try {
      value = parseJson(line, limits.maxDepth);
    } catch (error) {
      this.#salvage(line, error);
      return;
    }
    if (!this.#caller.receive(value)) this.#stray(line);
  }

  onOversize(head: string, tail: string): void {
    const { name, limits, onOddity } = this.#caller.setup;
    const problem = `a message of more than ${limits.maxMessageBytes} bytes (setting: maxMessageBytes)`;
    onOddity('oversized', `it sent ${problem}.`);
    if (!head.includes('{') || /"method"\s*:/.test(head.slice(0, 64))) return;
    const call = this.#caller.find(idFromEdges(head, tail));
    const details = { server: name, outcomeUnknown: true };
    if (call)
      this.#caller.fail(call, new LocalError('limit', `${name} answered ${call.label} with ${problem}.`, details));
  }

  /** Log text with no newline ends up glued to the front of the next message. */
  #salvage(line: string, error: unknown): void {
    const { name, limits } = this.#caller.setup;
    let tries = 0;
    for (const { index } of line.matchAll(MESSAGE_START)) {
      if (index === 0) continue;
      if (++tries > MAX_STARTS_TRIED) break;
      let value: unknown;
      try {
        value = parseJson(line.slice(index), limits.maxDepth);
      } catch {
        continue;
      }
      // A server that logs the requests it gets must not be taken to send them.
      if ((value as { params?: { _meta?: { progressToken?: unknown } } }).params?._meta?.progressToken) break;
      this.#stray(line.slice(0, index));
      this.#caller.receive(value);
      return;
    }
    const id = line.startsWith('{') ? idFromEdges(line.slice(0, EDGE_LENGTH), line.slice(-EDGE_LENGTH)) : undefined;
    const call = id === undefined ? undefined : this.#caller.find(id);
    if (!call) {
      this.#stray(line);
      return;
    }
    const message = `${name} answered ${call.label} with unreadable JSON: ${messageOf(error)}`;
    this.#caller.fail(call, new LocalError('bad_response', message, { server: name, outcomeUnknown: true }));
  }

  #stray(text: string): void {
    this.#onLogLine(text);
    if (this.#warned) return;
    this.#warned = true;
    this.#caller.setup.onOddity('stray-output', 'it prints text on stdout, which is for messages only. Log to stderr.');
  }
}
