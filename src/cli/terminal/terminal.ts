import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { WriteStream } from 'node:tty';
import { Dialog } from './dialog.js';
import { Keyboard, type Keystroke, openKeys } from './keyboard.js';
import { type Frame, Screen } from './screen.js';
import { clean, isDumb, type Paint } from './style.js';
import { wrap } from './wrap.js';

/** Something at the foot of the screen that takes keys. */
export interface Widget {
  frame(width: number): Frame;
  press(key: Keystroke): void;
}

/** A question waits for this long a pause in typing. */
const TYPING_PAUSE = 700;
/** Time to read, and drop, the keys that the terminal held while nobody listened. */
const DRAIN_TIME = 50;

/** One screen and one keyboard, shared by output, the chat's prompt, and questions that arrive at any time. */
export class Terminal {
  readonly screen: Screen;
  /** Draws the work in progress. */
  activity: (() => string[]) | undefined;
  /** Ctrl-C while a question is open. */
  onInterrupt: () => void = () => process.kill(process.pid, 'SIGINT');
  readonly #keyboard: Keyboard | undefined;
  #prompt: Widget | undefined;
  #question: Widget | undefined;
  #dialogs: Promise<unknown> = Promise.resolve();
  /** Output that waits for the open dialog to end. */
  #held: (() => void)[] | undefined;
  #typedAt = -Infinity;

  constructor(output: WriteStream) {
    this.screen = new Screen(output, () => this.#frame());
    const keys = openKeys();
    this.#keyboard = keys && new Keyboard(keys, output, (key) => this.#press(key));
    // Dying of the signal would skip the exit handlers that give the terminal back.
    process.once('SIGTERM', () => process.exit(143));
  }

  get hasKeyboard(): boolean {
    return this.#keyboard !== undefined;
  }

  get hasPrompt(): boolean {
    return this.#prompt !== undefined;
  }

  get width(): number {
    return this.screen.width;
  }

  /** Takes lines that are already cleaned, styled and wrapped. */
  print(lines: string[]): void {
    if (this.#held) this.#held.push(() => this.screen.print(lines));
    else this.screen.print(lines);
  }

  gap(): void {
    if (this.#held) this.#held.push(() => this.screen.gap());
    else this.screen.gap();
  }

  /** Prints any text. */
  say(text: string, paint: Paint = String): void {
    this.print(wrap(paint(clean(text)), this.width));
  }

  setPrompt(prompt: Widget | undefined): void {
    this.#prompt = prompt;
    this.#listen();
  }

  /** Gives `talk` the screen, after the dialogs before it. Once `signal` aborts, its questions are dismissed. */
  dialog<T>(signal: AbortSignal | undefined, talk: (dialog: Dialog) => Promise<T>): Promise<T> {
    const result = this.#dialogs.then(async () => {
      if (!this.#keyboard) throw new Error('There is no keyboard to answer with. Run this command in a terminal.');
      const held: (() => void)[] = [];
      try {
        await this.#letTypingEnd(this.#keyboard, signal);
        this.#held = held;
        return await talk(new Dialog(this.screen, signal, (question) => this.#show(question)));
      } finally {
        this.#held = undefined;
        for (const write of held) write();
        this.#listen();
      }
    });
    this.#dialogs = result.catch(() => {});
    return result;
  }

  /** Leaves the terminal as a shell expects it, until it is next used. */
  release(): void {
    this.screen.release();
    this.#keyboard?.turn(false);
  }

  /** Keys that were pressed before a question is on the screen must not answer it. */
  async #letTypingEnd(keyboard: Keyboard, signal: AbortSignal | undefined): Promise<void> {
    if (!keyboard.isOn) {
      keyboard.turn(true);
      await sleep(DRAIN_TIME);
      await setImmediate();
    }
    while (performance.now() - this.#typedAt < TYPING_PAUSE && !signal?.aborted) await sleep(DRAIN_TIME);
    signal?.throwIfAborted();
  }

  #show(question: Widget | undefined): void {
    this.#question = question;
    this.#listen();
  }

  #listen(): void {
    if (!this.#prompt && !this.#held) {
      this.release();
      if (!this.activity) return;
    } else this.#keyboard?.turn(true);
    this.screen.refresh();
  }

  #press(key: Keystroke): void {
    if (key.name === 'ctrl-z' && process.platform !== 'win32') {
      this.release();
      process.kill(0, 'SIGTSTP');
      // Fires once the shell has resumed us, or straight away where nothing can be suspended.
      setTimeout(() => this.#listen(), DRAIN_TIME);
      return;
    }
    if (key.name === 'ctrl-l') this.screen.clear();
    else if (this.#question) {
      const question = this.#question;
      if (key.name === 'ctrl-c') this.onInterrupt();
      question.press(key);
    } else {
      this.#typedAt = key.name === 'text' || key.name === 'backspace' ? performance.now() : -Infinity;
      if (this.#prompt) this.#prompt.press(key);
      else if (key.name === 'ctrl-c') this.onInterrupt();
    }
    this.screen.refresh();
  }

  #frame(): Frame {
    if (this.#question) return this.#question.frame(this.width);
    const above = isDumb() ? [] : (this.activity?.() ?? []);
    const { lines, cursor } = this.#prompt?.frame(this.width) ?? { lines: [] };
    return { lines: [...above, ...lines], cursor: cursor && { ...cursor, row: cursor.row + above.length } };
  }
}
