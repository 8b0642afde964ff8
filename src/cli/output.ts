import { stripVTControlCharacters } from 'node:util';
import { stringifyJson } from '../platform/json.js';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what must not reach a terminal
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text from a server or model with everything removed that a terminal would obey. */
export function terminalText(text: string): string {
  return text.search(CONTROLS) === -1 ? text : stripVTControlCharacters(text).replace(CONTROLS, '');
}

/** Prints a result. A pipe or file gets it unchanged, since it is data there. */
export function print(text: string): void {
  const shown = process.stdout.isTTY ? terminalText(text) : text;
  process.stdout.write(shown.endsWith('\n') ? shown : `${shown}\n`);
}

/** JSON in which whatever a terminal would obey is escaped. */
export function terminalJson(value: unknown, indent?: number): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return stringifyJson(value, indent).replace(CONTROLS, escaped);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${terminalJson(value, 2)}\n`);
}

let divertedTo: ((text: string) => void) | undefined;

/** Lets a live screen place notes itself, since a plain write would garble it. */
export function divertNotes(to: ((text: string) => void) | undefined): void {
  divertedTo = to;
}

/** Tells the user something that is not the result. */
export function note(text: string): void {
  if (divertedTo) divertedTo(terminalText(text));
  else process.stderr.write(`${terminalText(text)}\n`);
}
