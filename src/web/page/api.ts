// The line to `tooldock ui`: actions, and the state that it mirrors here.
import { batch, type Signal, signal } from '@preact/signals';
import { messageOf } from '../../platform/errors.js';
import { parseJson, stringifyJson } from '../../platform/json.js';
import type { Actions } from '../actions.js';
import type { Parts } from '../views.js';

const RECONNECT_DELAY = 1500;

export interface CallOptions<Update> {
  signal?: AbortSignal;
  onUpdate?(update: Update): void;
}

/** With a `code`, the server itself refused. */
export class Failure extends Error {
  code?: number;
  data?: unknown;
}

export const connection = signal<'opening' | 'open' | 'lost' | 'refused'>('opening');
export const notice = signal<string | undefined>(undefined);
const parts = new Map<string, Signal<unknown>>();

/** Session storage belongs to one port and one tab, unlike a cookie. */
const token = (): string => sessionStorage.getItem('token') ?? '';

async function post<Update>(name: string, input: object, options: CallOptions<Update> = {}): Promise<unknown> {
  const response = await fetch(`/api/${name}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token()}`, 'content-type': 'application/json' },
    body: stringifyJson(input),
    signal: options.signal,
  });
  if (response.status === 401) connection.value = 'refused';
  if (!response.ok || !response.body) throw new Failure(await response.text());
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '';
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = piece.value.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    for (const text of lines) {
      const line = parseJson(text, Infinity) as { update: Update } | { result: unknown } | { error: object };
      if ('result' in line) return line.result;
      if ('error' in line) throw Object.assign(new Failure(), line.error);
      options.onUpdate?.(line.update);
    }
  }
  throw new Failure('The connection to tooldock ended.');
}

export const call = post as <Name extends keyof Actions, Update = never>(
  name: Name,
  input: Parameters<Actions[Name]>[0],
  options?: CallOptions<Update>,
) => Promise<Awaited<ReturnType<Actions[Name]>>>;

export function report(error: unknown): void {
  notice.value = messageOf(error);
}

/** For an action whose effect shows in the state. */
export function act<Name extends keyof Actions>(name: Name, input: Parameters<Actions[Name]>[0]): void {
  call(name, input).catch(report);
}

function slot(key: string): Signal<unknown> {
  const found = parts.get(key) ?? signal(undefined);
  parts.set(key, found);
  return found;
}

/** A component that reads a part is drawn again when that part changes. */
export const part = <Key extends keyof Parts>(key: Key): Parts[Key] | undefined =>
  slot(key).value as Parts[Key] | undefined;

async function mirror(): Promise<void> {
  const onUpdate = (changed: object): void =>
    batch(() => {
      if (connection.value !== 'open') for (const each of parts.values()) each.value = undefined;
      for (const [key, value] of Object.entries(changed)) slot(key).value = value ?? undefined;
      connection.value = 'open';
    });
  await call('watch', {}, { onUpdate }).catch(() => {});
  if (connection.value === 'refused') return;
  connection.value = 'lost';
  setTimeout(mirror, RECONNECT_DELAY);
}

export async function connect(): Promise<void> {
  const given = new URLSearchParams(location.search).get('token');
  history.replaceState(null, '', `/${location.hash}`);
  try {
    if (given) {
      sessionStorage.setItem('token', given);
      sessionStorage.setItem('token', String(await post('enter', {})));
    }
  } catch {
    connection.value = 'refused';
    return;
  }
  await mirror();
}
