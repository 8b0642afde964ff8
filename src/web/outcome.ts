// How an action ends, as the page is told.
import { stripVTControlCharacters } from 'node:util';
import type { Secrets } from '../inspect/secrets.js';
import { messageOf } from '../platform/errors.js';
import { McpError } from '../protocol/errors.js';

export interface ActionContext {
  /** Aborts when the page stops listening. */
  signal: AbortSignal;
  /** Sends something ahead of the result. Resolves once the page has room for more. */
  send(update: unknown): Promise<void>;
}

export type Outcome = { result: unknown } | { error: { message: string; code?: number; data?: unknown } };

/** For text that may quote a server's stderr, which was written for a terminal. */
export const plainText = (text: string, secrets: Secrets): string => secrets.mask(stripVTControlCharacters(text));

export async function outcomeOf(work: () => unknown, secrets: Secrets): Promise<Outcome> {
  try {
    return { result: (await work()) ?? null };
  } catch (error) {
    const details = error instanceof McpError && { code: error.code, data: secrets.mask(error.data) };
    return { error: { message: plainText(messageOf(error), secrets), ...details } };
  }
}
