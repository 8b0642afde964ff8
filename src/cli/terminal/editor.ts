import { terminalText } from '../output.js';
import type { Keystroke } from './keyboard.js';
import type { Frame } from './screen.js';
import { cellsOf, cellWidth, hang, widthOf } from './wrap.js';

/** How far around the caret to look for the end of a character or word. */
const NEARBY = 200;
const LAID_OUT = 8000;
const WORD_BEFORE = /(?:[\p{L}\p{N}_]+[^\p{L}\p{N}_]*|[^\p{L}\p{N}_]+)$/u;
const WORD_AFTER = /^[^\p{L}\p{N}_]*[\p{L}\p{N}_]*/u;
/** Each of these keys deletes as far as another would move. */
const DELETIONS: Record<string, string> = {
  backspace: 'left',
  delete: 'right',
  'ctrl-d': 'right',
  'ctrl-w': 'alt-left',
  'alt-backspace': 'alt-left',
  'alt-d': 'alt-right',
  'ctrl-u': 'home',
  'ctrl-k': 'end',
};

/** Text of any number of lines, with a caret and the usual Emacs keys. Node 20's readline edits only one line. */
export class Editor {
  text = '';
  caret = 0;
  #cut = '';

  set(text: string): void {
    this.text = '';
    this.replace(0, 0, text);
  }

  replace(start: number, end: number, text: string): void {
    const safe = terminalText(text);
    this.text = this.text.slice(0, start) + safe + this.text.slice(end);
    this.caret = start + safe.length;
  }

  /** Returns false for a key that it has no use for, such as Up on the first line. */
  press({ name, text }: Keystroke): boolean {
    const typed = { text, paste: text, 'alt-enter': '\n', 'ctrl-y': this.#cut }[name];
    if (typed !== undefined) {
      this.replace(this.caret, this.caret, typed);
      return true;
    }
    const moved = this.#destination(name);
    if (moved !== undefined) {
      this.caret = moved;
      return true;
    }
    const motion = DELETIONS[name];
    const reach = motion === undefined ? undefined : this.#destination(motion);
    if (reach === undefined) return false;
    const [start, end] = [Math.min(reach, this.caret), Math.max(reach, this.caret)];
    if (motion !== 'left' && motion !== 'right') this.#cut = this.text.slice(start, end);
    this.replace(start, end, '');
    return true;
  }

  /** `mask` is shown in place of each character. */
  frame(marker: string, width: number, mask?: string): Required<Frame> {
    const indent = widthOf(marker);
    const lines = [''];
    // Of a huge paste, only the part around the caret is laid out.
    const start = Math.max(0, Math.floor(this.caret / LAID_OUT) - 1) * LAID_OUT;
    const text = this.text.slice(start, start + 3 * LAID_OUT);
    let [used, offset] = [0, start];
    let cursor: Frame['cursor'];
    const newRow = (): void => {
      lines.push('');
      used = 0;
    };
    for (const cell of text.split(/(\n)/).flatMap(cellsOf)) {
      const shown = mask ?? (cell === '\n' ? '' : cell.replace('\t', '    '));
      const size = cellWidth(shown);
      if (used + size >= width - indent) newRow();
      if (offset >= this.caret) cursor ??= { row: lines.length - 1, column: indent + used };
      offset += cell.length;
      lines[lines.length - 1] += shown;
      used += size;
      if (cell === '\n') newRow();
    }
    return { lines: hang(marker, lines), cursor: cursor ?? { row: lines.length - 1, column: indent + used } };
  }

  #lineStart(at: number): number {
    return at === 0 ? 0 : this.text.lastIndexOf('\n', at - 1) + 1;
  }

  #lineEnd(at: number): number {
    const end = this.text.indexOf('\n', at);
    return end === -1 ? this.text.length : end;
  }

  /** The caret's place if it moved to the line that holds `at`. */
  #sameColumn(at: number): number {
    const column = cellsOf(this.text.slice(this.#lineStart(this.caret), this.caret)).length;
    const start = this.#lineStart(at);
    return (
      start +
      cellsOf(this.text.slice(start, this.#lineEnd(at)))
        .slice(0, column)
        .join('').length
    );
  }

  #destination(key: string): number | undefined {
    const { text, caret } = this;
    const before = text.slice(Math.max(0, caret - NEARBY), caret);
    const after = text.slice(caret, caret + NEARBY);
    switch (key) {
      case 'left':
      case 'ctrl-b':
        return caret - (cellsOf(before).at(-1)?.length ?? 0);
      case 'right':
      case 'ctrl-f':
        return caret + (cellsOf(after)[0]?.length ?? 0);
      case 'ctrl-left':
      case 'alt-left':
      case 'alt-b':
        return caret - (WORD_BEFORE.exec(before)?.[0].length ?? 0);
      case 'ctrl-right':
      case 'alt-right':
      case 'alt-f':
        return caret + (WORD_AFTER.exec(after)?.[0].length ?? 0);
      case 'home':
      case 'ctrl-a':
        return this.#lineStart(caret);
      case 'end':
      case 'ctrl-e':
        return this.#lineEnd(caret);
      case 'up':
        return this.#lineStart(caret) === 0 ? undefined : this.#sameColumn(this.#lineStart(caret) - 1);
      case 'down':
        return this.#lineEnd(caret) === text.length ? undefined : this.#sameColumn(this.#lineEnd(caret) + 1);
      default:
        return undefined;
    }
  }
}
