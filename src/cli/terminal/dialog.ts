import { Editor } from './editor.js';
import { type Choice, keyOf, labelOf, menuLines, Pointer } from './menu.js';
import type { Frame, Screen } from './screen.js';
import { bold, clean, cyan, dim, type Paint, red } from './style.js';
import type { Widget } from './terminal.js';
import { wrap } from './wrap.js';

interface Question {
  question: string;
  /** Styled lines under the question, which leave with it. */
  details?: string[];
}

interface TextQuestion extends Question {
  initial?: string;
  secret?: boolean;
  /** Says what is wrong with an answer. */
  check?(text: string): string | undefined | Promise<string | undefined>;
}

/** A run of questions. Each resolves to undefined if it is dismissed with Esc or Ctrl-C, or no longer wanted. */
export class Dialog {
  readonly screen: Screen;
  readonly #signal: AbortSignal | undefined;
  readonly #show: (question: Widget | undefined) => void;

  constructor(screen: Screen, signal: AbortSignal | undefined, show: (question: Widget | undefined) => void) {
    this.screen = screen;
    this.#signal = signal;
    this.#show = show;
  }

  /** Any text as lines for `details`. */
  lines(text: string, paint: Paint = String): string[] {
    return wrap(paint(clean(text)), this.screen.width);
  }

  /** Prints any text, to stay. */
  say(text: string, paint?: Paint): void {
    this.screen.print(this.lines(text, paint));
  }

  choose<T>(question: Question, choices: Choice<T>[], initial?: T): Promise<T | undefined> {
    const first = choices.findIndex((choice) => choice.value === initial);
    const pointer = new Pointer(choices, Math.max(0, first));
    const rows = choices.map((choice, index) => `${dim(keyOf(choice, index))}  ${labelOf(choice)}`);
    return this.#ask<T>(question, (answer) => ({
      frame: () => ({ lines: [...menuLines(rows, pointer.at), dim('↑↓ to choose, Enter to confirm, Esc to cancel')] }),
      press(key) {
        const chosen = choices[pointer.at];
        if (key.name === 'enter' && chosen) answer(chosen.value);
        else pointer.press(key);
      },
    }));
  }

  chooseMany<T>(question: Question, choices: Choice<T>[], initial: T[]): Promise<T[] | undefined> {
    const ticked = choices.map((choice) => initial.includes(choice.value));
    const pointer = new Pointer(choices, 0);
    const rows = (): string[] => choices.map((choice, index) => `[${ticked[index] ? 'x' : ' '}] ${labelOf(choice)}`);
    return this.#ask<T[]>(question, (answer) => ({
      frame: () => ({
        lines: [...menuLines(rows(), pointer.at), dim('Space to tick, Enter to confirm, Esc to cancel')],
      }),
      press(key) {
        if (key.name === 'enter') answer(choices.filter((_, index) => ticked[index]).map((choice) => choice.value));
        else if (key.text !== ' ') pointer.press(key);
        else if (pointer.at >= 0) ticked[pointer.at] = !ticked[pointer.at];
      },
    }));
  }

  text(question: TextQuestion): Promise<string | undefined> {
    const editor = new Editor();
    editor.set(question.initial ?? '');
    let problem: string | undefined;
    return this.#ask<string>(question, (answer) => ({
      frame: (width) => {
        const { lines, cursor } = editor.frame(cyan('❯ '), width, question.secret ? '•' : undefined);
        return { lines: [...lines, ...(problem ? this.lines(problem, red) : [])], cursor };
      },
      press: async (key) => {
        if (key.name !== 'enter') return void editor.press(key);
        const { text } = editor;
        problem = await question.check?.(text);
        if (problem === undefined) answer(text);
        this.screen.refresh();
      },
    }));
  }

  #ask<T>({ question, details = [] }: Question, make: (answer: (value?: T) => void) => Widget): Promise<T | undefined> {
    if (this.#signal?.aborted) return Promise.resolve(undefined);
    const { screen } = this;
    const title = this.lines(question, bold);
    let head = [...(screen.endsInGap ? [] : ['']), ...title, ...details];
    return new Promise((resolve) => {
      let open = true;
      const answer = (value?: T): void => {
        if (!open) return;
        open = false;
        this.#signal?.removeEventListener('abort', dismiss);
        this.#show(undefined);
        resolve(value);
      };
      const dismiss = (): void => answer();
      const body = make(answer);
      // What the user agrees to is never cut: if it is taller than the window, it goes to the scrollback.
      if (head.length + body.frame(screen.width).lines.length >= screen.height) {
        screen.print(head);
        head = title.slice(0, 1);
      }
      this.#signal?.addEventListener('abort', dismiss);
      this.#show({
        frame(width): Frame {
          const { lines, cursor } = body.frame(width);
          return { lines: [...head, ...lines], cursor: cursor && { ...cursor, row: cursor.row + head.length } };
        },
        press: (key) => (key.name === 'escape' || key.name === 'ctrl-c' ? dismiss() : body.press(key)),
      });
    });
  }
}
