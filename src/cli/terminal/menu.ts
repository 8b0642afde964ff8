import type { Keystroke } from './keyboard.js';
import { cyan, dim, oneLine } from './style.js';

export interface Choice<T> {
  value: T;
  label: string;
  hint?: string;
  /** The key that moves to this choice. By default its number. */
  key?: string;
}

const MAX_MENU_ROWS = 8;

/** The rows around the selected one, with a pointer on it. */
export function menuLines(rows: string[], selected: number): string[] {
  const first = Math.max(0, Math.min(selected - (MAX_MENU_ROWS >> 1), rows.length - MAX_MENU_ROWS));
  const shown = rows.slice(first, first + MAX_MENU_ROWS);
  const lines = shown.map((row, index) => (first + index === selected ? cyan(`❯ ${row}`) : `  ${row}`));
  return shown.length < rows.length
    ? [...lines, dim(selected < 0 ? `  ${rows.length - shown.length} more` : `  ${selected + 1} of ${rows.length}`)]
    : lines;
}

export const keyOf = (choice: Choice<unknown>, index: number): string =>
  choice.key ?? (index < 9 ? `${index + 1}` : ' ');

export const labelOf = ({ label, hint }: Choice<unknown>): string =>
  oneLine(label) + (hint ? dim(`  ${oneLine(hint)}`) : '');

/**
 * The pointer of a menu. It follows the arrows, a choice's key, or the start of its label. Any other text was meant
 * for something else and takes the pointer away, so that the Enter after it confirms nothing.
 */
export class Pointer {
  /** -1 for none. */
  at: number;
  readonly #choices: Choice<unknown>[];
  #typed = '';

  constructor(choices: Choice<unknown>[], at: number) {
    this.#choices = choices;
    this.at = at;
  }

  press({ name, text }: Keystroke): void {
    const { length } = this.#choices;
    if (name === 'text' || name === 'paste') {
      this.#type(text.toLowerCase());
      return;
    }
    this.#typed = '';
    if (name === 'up' || name === 'ctrl-p') this.at = (Math.max(0, this.at) + length - 1) % length;
    else if (name === 'down' || name === 'ctrl-n' || name === 'tab') this.at = (this.at + 1) % length;
  }

  #type(text: string): void {
    const choices = this.#choices;
    const astray = this.#typed !== '' && this.at === -1;
    const keyed = text === ' ' || astray ? -1 : choices.findIndex((choice, index) => keyOf(choice, index) === text);
    const typed = this.#typed + text;
    const named = choices.findIndex(({ label }) => label.toLowerCase().startsWith(typed));
    const byKey = keyed !== -1 && (this.#typed === '' || named === -1);
    this.at = byKey ? keyed : named;
    this.#typed = byKey ? text : typed;
  }
}
