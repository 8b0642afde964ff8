import { Editor } from '../terminal/editor.js';
import type { Keystroke } from '../terminal/keyboard.js';
import { menuLines } from '../terminal/menu.js';
import type { Frame } from '../terminal/screen.js';
import { bold, clean, cyan, dim, oneLine } from '../terminal/style.js';
import type { Terminal, Widget } from '../terminal/terminal.js';
import { pad, widthOf, wrapUnder } from '../terminal/wrap.js';
import type { Suggestion, Suggestions } from './completion.js';
import type { TypedHistory } from './typed-history.js';

interface ComposerHost {
  history: TypedHistory;
  /** The status line's text. */
  status(): string;
  complete(before: string, signal: AbortSignal): Promise<Suggestions | undefined>;
  /** Stops the turn in progress. */
  stop(): void;
  unfold(): void;
}

const MAX_ECHOED_LINES = 12;
/** These keep the place in the history. */
const RECALL_KEYS = /^(up|down|left|right|ctrl-[pnr])$/;

/** What the user said, as it stays on the screen. */
export function echo(text: string, width: number): string[] {
  const lines = wrapUnder(cyan('❯ '), bold(clean(text.trim())), width);
  if (lines.length <= MAX_ECHOED_LINES) return lines;
  return [...lines.slice(0, MAX_ECHOED_LINES - 2), dim(`  … ${lines.length - MAX_ECHOED_LINES + 2} more lines`)];
}

/** The chat's prompt. It goes on taking keys during a turn, and queues what is sent meanwhile. */
export class Composer implements Widget {
  /** Whether the user left with Ctrl-C. */
  interrupted = false;
  readonly #terminal: Terminal;
  readonly #host: ComposerHost;
  readonly #editor = new Editor();
  #queue: string[] = [];
  /** Set while the chat waits for a message. */
  #wake: (() => void) | undefined;
  #leaving = false;
  #nextCtrlCLeaves = false;
  /** The history entries still to go back through, and those passed. */
  #recall: { older: string[]; newer: string[] } | undefined;
  #menu: (Suggestions & { selected: number }) | undefined;
  #lookup: AbortController | undefined;

  constructor(terminal: Terminal, host: ComposerHost) {
    this.#terminal = terminal;
    this.#host = host;
  }

  async *messages(): AsyncGenerator<string> {
    while (!this.#leaving) {
      const text = this.#queue.shift();
      if (text !== undefined) {
        this.#terminal.print([...echo(text, this.#terminal.width), '']);
        yield text;
        this.#terminal.gap();
        continue;
      }
      this.#terminal.screen.refresh();
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
  }

  interrupt(): void {
    if (this.#nextCtrlCLeaves) {
      // A turn that has not stopped by now is not waited for.
      if (!this.#wake) process.exit(130);
      this.interrupted = true;
      this.#leave();
    } else if (this.#wake && this.#editor.text) this.#editor.set('');
    else {
      this.#nextCtrlCLeaves = true;
      this.#stop();
    }
    this.#closeMenu();
    this.#terminal.screen.refresh();
  }

  press(key: Keystroke): void {
    if (key.name === 'ctrl-c') {
      this.interrupt();
      return;
    }
    this.#nextCtrlCLeaves = false;
    if (this.#pressInMenu(key.name)) return;
    this.#closeMenu();
    if (!RECALL_KEYS.test(key.name)) this.#recall = undefined;
    this.#pressInEditor(key);
  }

  frame(width: number): Frame {
    const queued = this.#queue.map((text) => dim(`  next: ${oneLine(text.slice(0, width))}`));
    if (!this.#wake && !this.#editor.text) return { lines: queued };
    const { lines, cursor } = this.#editor.frame(cyan('❯ '), width);
    const status = this.#nextCtrlCLeaves ? 'Press Ctrl-C again to leave' : oneLine(this.#host.status());
    const below = this.#menu ? this.#menuLines(this.#menu) : [dim(`  ${status}`)];
    return { lines: [...queued, ...lines, ...below], cursor: { ...cursor, row: cursor.row + queued.length } };
  }

  #menuLines({ items, selected }: { items: Suggestion[]; selected: number }): string[] {
    const labels = items.map((item) => oneLine(item.text));
    const column = Math.min(32, Math.max(...labels.map(widthOf)));
    return menuLines(
      items.map(({ hint = '' }, index) => `${pad(labels[index] ?? '', column)}  ${dim(oneLine(hint.slice(0, 200)))}`),
      selected,
    );
  }

  #resume(): void {
    this.#wake?.();
    this.#wake = undefined;
  }

  #leave(): void {
    this.#leaving = true;
    this.#resume();
  }

  /** What was queued behind a stopped turn goes back into the editor. */
  #stop(): void {
    if (this.#queue.length > 0) this.#editor.set([...this.#queue.splice(0), this.#editor.text].join('\n').trimEnd());
    this.#host.stop();
  }

  #send(): void {
    const editor = this.#editor;
    if (editor.text[editor.caret - 1] === '\\') {
      editor.replace(editor.caret - 1, editor.caret, '\n');
      return;
    }
    if (editor.text.trim()) {
      this.#queue.push(editor.text);
      this.#host.history.add(editor.text);
      this.#resume();
    }
    editor.set('');
  }

  /** The first step back fixes which entries are gone through: those that hold `words`. */
  #recallEntry(direction: 'older' | 'newer', words: string): void {
    const sought = words.toLowerCase();
    this.#recall ??= {
      older: this.#host.history.entries.filter((entry) => entry.toLowerCase().includes(sought)),
      newer: [],
    };
    const entry = this.#recall[direction].pop();
    if (entry === undefined) return;
    this.#recall[direction === 'older' ? 'newer' : 'older'].push(this.#editor.text);
    this.#editor.set(entry);
  }

  #pressInEditor(key: Keystroke): void {
    const editor = this.#editor;
    const { name } = key;
    if (name === 'enter') this.#send();
    else if (name === 'escape') this.#stop();
    else if (name === 'ctrl-d' && !editor.text) this.#leave();
    else if (name === 'ctrl-o') this.#host.unfold();
    else if (name === 'tab') void this.#suggest(true);
    else if (editor.press(key)) {
      if (name === 'text' || name === 'backspace') void this.#suggest(false);
    } else if (name === 'up' || name === 'ctrl-p') this.#recallEntry('older', '');
    else if (name === 'down' || name === 'ctrl-n') this.#recallEntry('newer', '');
    else if (name === 'ctrl-r') this.#recallEntry('older', editor.text);
  }

  #pressInMenu(name: string): boolean {
    const menu = this.#menu;
    if (!menu) return false;
    const { length } = menu.items;
    if (name === 'down') menu.selected = (menu.selected + 1) % length;
    else if (name === 'up') menu.selected = (Math.max(0, menu.selected) + length - 1) % length;
    else if (name === 'escape') this.#closeMenu();
    else if (name === 'tab' || (name === 'enter' && menu.selected >= 0)) this.#accept(menu, Math.max(0, menu.selected));
    else return false;
    return true;
  }

  #accept({ start, items }: Suggestions, index: number): void {
    const { text, partial } = items[index] as Suggestion;
    this.#editor.replace(start, this.#editor.caret, partial ? text : `${text} `);
    this.#closeMenu();
    void this.#suggest(false);
  }

  #closeMenu(): void {
    this.#lookup?.abort();
    this.#menu = undefined;
  }

  async #suggest(acceptFirst: boolean): Promise<void> {
    this.#lookup = new AbortController();
    const { signal } = this.#lookup;
    const before = this.#editor.text.slice(0, this.#editor.caret);
    // A server that cannot complete costs only its suggestions.
    const found = await this.#host.complete(before, signal).catch(() => undefined);
    if (signal.aborted || !found?.items.length) return;
    if (acceptFirst) this.#accept(found, 0);
    else this.#menu = { ...found, selected: -1 };
    this.#terminal.screen.refresh();
  }
}
