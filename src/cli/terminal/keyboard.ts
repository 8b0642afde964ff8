import { openSync } from 'node:fs';
import { emitKeypressEvents, type Interface, type Key } from 'node:readline';
import { ReadStream } from 'node:tty';
import { isDumb } from './style.js';

/** `name` is like `left`, `ctrl-a` or `alt-enter`; it is `text` for a typed character and `paste` for a paste. */
export interface Keystroke {
  name: string;
  text: string;
}

const ESCAPE_DELAY = 50;

function nameOf({ name, ctrl, meta, sequence = '' }: Key): string {
  if (name === 'escape') return name;
  if (sequence === '\x1b[13;2u') return 'alt-enter';
  if (!/\p{Cc}/u.test(sequence)) return 'text';
  return `${ctrl ? 'ctrl-' : ''}${meta ? 'alt-' : ''}${name === 'return' ? 'enter' : name}`;
}

/** The user's keyboard, even when standard input is a pipe. */
export function openKeys(): ReadStream | undefined {
  if (process.stdin.isTTY) return process.stdin;
  try {
    return new ReadStream(openSync(process.platform === 'win32' ? '\\\\.\\CONIN$' : '/dev/tty', 'r+'));
  } catch {
    return undefined;
  }
}

/** Reads keys and bracketed pastes while it is on. */
export class Keyboard {
  readonly #input: ReadStream;
  readonly #output: NodeJS.WritableStream;
  readonly #onKey: (key: Keystroke) => void;
  #pasted: string | undefined;
  #previous = '';
  #on = false;

  constructor(input: ReadStream, output: NodeJS.WritableStream, onKey: (key: Keystroke) => void) {
    this.#input = input;
    this.#output = output;
    this.#onKey = onKey;
    emitKeypressEvents(input, { escapeCodeTimeout: ESCAPE_DELAY } as unknown as Interface);
    process.once('exit', () => this.turn(false));
  }

  get isOn(): boolean {
    return this.#on;
  }

  turn(on: boolean): void {
    if (on === this.#on) return;
    this.#on = on;
    this.#input.setRawMode(on);
    if (!isDumb()) this.#output.write(on ? '\x1b[?2004h' : '\x1b[?2004l');
    if (on) this.#input.on('keypress', this.#read).resume().ref();
    else this.#input.off('keypress', this.#read).pause().unref();
  }

  readonly #read = (_text: string | undefined, key: Key): void => {
    const text = key.sequence ?? '';
    const endsCrlf = text === '\n' && this.#previous === '\r';
    this.#previous = text;
    if (endsCrlf) return;
    if (key.name === 'paste-start') this.#pasted = '';
    else if (this.#pasted === undefined) this.#onKey({ name: nameOf(key), text });
    else if (key.name !== 'paste-end') this.#pasted += text === '\r' ? '\n' : text;
    else {
      const pasted = this.#pasted;
      this.#pasted = undefined;
      this.#onKey({ name: 'paste', text: pasted });
    }
  };
}
