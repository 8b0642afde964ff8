// One HTTP request to `tooldock ui`, and its replies.
import { parseJson, stringifyJson } from '../../platform/json.js';
import type { Outcome } from '../outcome.js';

export interface CallOptions<Update> {
  signal?: AbortSignal;
  onUpdate?(update: Update): void;
}

/** With a `code`, the server itself refused. */
export class Failure extends Error {
  code?: number;
  data?: unknown;
}

export class TokenRefused extends Failure {}

export const ended = (): Failure => new Failure('The connection to tooldock ended.');

export function resultOf(outcome: Outcome): unknown {
  if ('error' in outcome) throw Object.assign(new Failure(), outcome.error);
  return outcome.result;
}

export async function post<Update>(name: string, input: object, options: CallOptions<Update> = {}): Promise<unknown> {
  const response = await fetch(`/api/${name}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${sessionStorage.getItem('token') ?? ''}`, 'content-type': 'application/json' },
    body: stringifyJson(input),
    signal: options.signal,
  });
  if (response.status === 401) throw new TokenRefused(await response.text());
  if (!response.ok || !response.body) throw new Failure(await response.text());
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '';
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = piece.value.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    for (const text of lines) {
      const reply = parseJson(text, Infinity) as Outcome | { update: Update };
      if (!('update' in reply)) return resultOf(reply);
      options.onUpdate?.(reply.update);
    }
  }
  throw ended();
}

/** Moves the token from the address to session storage, which belongs to one port and one tab, unlike a cookie. */
export async function enter(): Promise<void> {
  const given = new URLSearchParams(location.search).get('token');
  history.replaceState(null, '', `/${location.hash}`);
  if (!given) return;
  sessionStorage.setItem('token', given);
  sessionStorage.setItem('token', String(await post('enter', {})));
}
