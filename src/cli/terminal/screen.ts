import type { WriteStream } from 'node:tty';
import { isDumb } from './style.js';
import { truncate, widthOf } from './wrap.js';

export interface Frame {
  lines: string[];
  /** Where the caret goes. It is hidden without this. */
  cursor?: { row: number; column: number };
}

const FRAME_INTERVAL = 25;
const SHOW_CURSOR = '\x1b[?25h';
const HIDE_CURSOR = '\x1b[?25l';
/** With wrapping off, a terminal that thinks some emoji wider than we do cannot shift the rows. */
const unwrapped = (text: string): string => `\x1b[?7l${text}\x1b[?7h`;

/** Finished lines go to the terminal's own scrollback. Below them is a live part that is redrawn in place. */
export class Screen {
  readonly #output: WriteStream;
  readonly #frame: () => Frame;
  #queued: string[] = [];
  #lastWasBlank = true;
  /** The widths of the live rows above the caret, and the caret's column. */
  #drawn: { above: number[]; column: number } | undefined;
  /** On a dumb terminal: the live rows already written, and the caret's row. */
  #typed = { above: '', row: '' };
  #timer: NodeJS.Timeout | undefined;
  #drawnAt = 0;

  constructor(output: WriteStream, frame: () => Frame) {
    this.#output = output;
    this.#frame = frame;
    output.on('resize', () => this.refresh());
    process.once('exit', () => this.release());
  }

  get width(): number {
    return Math.max(20, this.#output.columns || 80);
  }

  get height(): number {
    return Math.max(4, this.#output.rows || 24);
  }

  get endsInGap(): boolean {
    return this.#lastWasBlank;
  }

  /** Takes lines that are already cleaned, styled and wrapped. */
  print(lines: string[]): void {
    for (const line of lines) this.#queued.push(line);
    if (lines.length > 0) this.#lastWasBlank = lines.at(-1) === '';
    this.refresh();
  }

  /** Leaves one blank line, however often it is called. */
  gap(): void {
    if (!this.#lastWasBlank) this.print(['']);
  }

  refresh(): void {
    const wait = Math.max(0, this.#drawnAt + FRAME_INTERVAL - performance.now());
    this.#timer ??= setTimeout(() => this.#draw(this.#frame()), wait);
  }

  clear(): void {
    this.release();
    if (!isDumb()) this.#output.write('\x1b[H\x1b[2J');
    this.refresh();
  }

  /** Writes what is queued and erases the live part, so that something else can write. */
  release(): void {
    this.#draw({ lines: [] });
  }

  #erase(): string {
    if (!this.#drawn) return '';
    // Rows drawn before the window narrowed have been re-wrapped by the terminal.
    const { above, column } = this.#drawn;
    const rows = above.reduce((sum, width) => sum + (Math.ceil(width / this.width) || 1), 0);
    const up = rows + Math.floor(column / this.width);
    return `\r${up > 0 ? `\x1b[${up}A` : ''}\x1b[K\x1b[C\x1b[J\r`;
  }

  #draw(frame: Frame): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#drawnAt = performance.now();
    const finished = this.#queued.map((line) => `${line}\n`).join('');
    this.#queued = [];
    const text = isDumb() ? this.#append(finished, frame) : this.#redraw(finished, frame);
    if (text) this.#output.write(text);
  }

  /** With no way up, only the caret's row can change; the rows above it are written again when they do. */
  #append(finished: string, { lines, cursor }: Frame): string {
    const before = this.#typed;
    const above = lines
      .slice(0, cursor?.row)
      .map((line) => `${line}\n`)
      .join('');
    const row = (cursor && lines[cursor.row]) ?? '';
    this.#typed = { above, row };
    if (!finished && above === before.above && row.startsWith(before.row)) return row.slice(before.row.length);
    const wipe = before.row && `\r${' '.repeat(widthOf(before.row))}\r`;
    return wipe + finished + (above === before.above ? '' : above) + row;
  }

  #redraw(finished: string, { lines, cursor }: Frame): string {
    let text = this.#erase() + finished;
    if (lines.length === 0) {
      if (this.#drawn) text += SHOW_CURSOR;
      this.#drawn = undefined;
    } else {
      // Rows that have scrolled off the top could not be erased.
      const hidden = Math.min(Math.max(0, lines.length - this.height + 1), cursor?.row ?? Infinity);
      const shown = lines.slice(hidden, hidden + this.height - 1).map((line) => truncate(line, this.width));
      const row = cursor ? cursor.row - hidden : shown.length - 1;
      const column = cursor?.column ?? 0;
      const up = shown.length - 1 - row;
      text = `${HIDE_CURSOR}${text}${unwrapped(shown.join('\n'))}${up > 0 ? `\x1b[${up}A` : ''}\x1b[${column + 1}G`;
      if (cursor) text += SHOW_CURSOR;
      this.#drawn = { above: shown.slice(0, row).map(widthOf), column };
    }
    return text;
  }
}
