// What the views use of `tooldock ui`: its actions, and the state that it mirrors here.
import { batch, type Signal, signal } from '@preact/signals';
import { messageOf } from '../../platform/errors.js';
import type { Actions } from '../actions.js';
import type { Parts } from '../views.js';
import { Line } from './line.js';
import { type CallOptions, enter, post, TokenRefused } from './wire.js';

const RECONNECT_DELAY = 1500;
/** These wait for a server or a model, for however long that takes. */
const SLOW = new Set<keyof Actions>(['request', 'restart', 'prepareChat', 'chooseModel', 'ask', 'askModel']);

export const connection = signal<'opening' | 'open' | 'lost' | 'refused'>('opening');
export const notice = signal<string | undefined>(undefined);
const parts = new Map<string, Signal<unknown>>();
/** Absent until it has brought the state, and after it has closed. */
let openLine: Line | undefined;

export function call<Name extends keyof Actions, Update = never>(
  name: Name,
  input: Parameters<Actions[Name]>[0],
  options: CallOptions<Update> = {},
): Promise<Awaited<ReturnType<Actions[Name]>>> {
  const result = openLine && SLOW.has(name) ? openLine.call(name, input, options) : post(name, input, options);
  return result as Promise<Awaited<ReturnType<Actions[Name]>>>;
}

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
  if (document.hidden)
    await new Promise((shown) => document.addEventListener('visibilitychange', shown, { once: true }));
  const line = new Line();
  const onParts = (changed: object): void =>
    batch(() => {
      if (!openLine) for (const each of parts.values()) each.value = undefined;
      for (const [key, value] of Object.entries(changed)) slot(key).value = value ?? undefined;
      openLine = line;
      connection.value = 'open';
    });
  await line.watch(onParts).finally(() => {
    openLine = undefined;
  });
}

export async function connect(): Promise<void> {
  while (connection.value !== 'refused') {
    try {
      await enter();
      await mirror();
    } catch (error) {
      connection.value = error instanceof TokenRefused ? 'refused' : 'lost';
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_DELAY));
    }
  }
}
