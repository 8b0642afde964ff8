// Text for people, in their language.
import { chinese } from './chinese.js';
import { language } from './preferences.js';

export type Phrase = keyof typeof chinese;

export const count = (value: number): string => value.toLocaleString('en');

/** The English phrase is the key. `{name}` takes a value. */
export function t(phrase: Phrase, values: Record<string, string | number> = {}): string {
  return (language.value === 'en' ? phrase : chinese[phrase]).replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = values[name] ?? '';
    return typeof value === 'number' ? count(value) : value;
  });
}

export function duration(milliseconds: number): string {
  if (milliseconds < 1000) return `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`;
  return milliseconds < 120_000 ? `${(milliseconds / 1000).toFixed(1)} s` : `${Math.round(milliseconds / 60_000)} min`;
}

export function size(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1000).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function clock(time: number): string {
  const date = new Date(time);
  return `${date.toTimeString().slice(0, 8)}.${String(date.getMilliseconds()).padStart(3, '0')}`;
}

/** A field that ought to be text. Servers send anything, and an object must never be drawn as an element. */
export const text = (value: unknown): string => (typeof value === 'object' ? '' : String(value ?? ''));
