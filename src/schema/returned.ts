// What a handler returns, as JSON.
import { stringifyJson } from '../platform/json.js';

/** By tag, since naming the global `Response` would load all of fetch at start-up. */
const UNSENDABLE: Record<string, string> = {
  '[object Promise]': 'a promise; await it first',
  '[object Response]': 'a Response; use its .text() or .json()',
};

/** A copy in which what `JSON.stringify` would write as `{}` is spelled out. Only for values known to have no cycle. */
function spelledOut(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || 'toJSON' in value) return value;
  const advice = UNSENDABLE[Object.prototype.toString.call(value)];
  if (advice) throw new TypeError(`The handler's result holds ${advice}.`);
  if (value instanceof Error) return { name: value.name, message: value.message };
  if (value instanceof Set || Array.isArray(value)) return Array.from(value, spelledOut);
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, item]) => [key, spelledOut(item)]));
}

/** The JSON of a value, and the data that it stands for. Maps, sets and errors keep their content. */
export function toJson(value: unknown): { text: string; data: unknown } {
  const text = stringifyJson(value);
  if (!text.includes('{}')) return { text, data: value };
  const data = spelledOut(value);
  return { text: stringifyJson(data), data };
}
