import type { WriteStream } from 'node:tty';
import { isDeepStrictEqual } from 'node:util';
import type { Conversation } from '../../agent/conversation.js';
import { UNANSWERED } from '../../agent/messages.js';
import { divertNotes } from '../output.js';
import { byteSize, callArguments, count, type Download, downloadProgress } from '../terminal/describe.js';
import { MarkdownStream } from '../terminal/markdown-stream.js';
import { bold, clean, cyan, dim, oneLine, red, yellow } from '../terminal/style.js';
import { Terminal } from '../terminal/terminal.js';
import { pad, truncate, widthOf, wrap, wrapUnder } from '../terminal/wrap.js';
import { echo } from './composer.js';
import type { Face, Row, Tone, TurnDisplay } from './face.js';
import { LiveTurn, SPINNER_INTERVAL, spinner } from './live-turn.js';
import { ResultLog } from './result-log.js';

const RECAPPED_QUESTIONS = 3;
const TONES = { info: dim, warning: yellow, error: red };

export class LiveFace implements Face {
  readonly drawsAnswer: boolean;
  readonly #results = new ResultLog();
  readonly #terminal: Terminal;
  readonly #announced = new Set<string>();
  #download: Download | undefined;

  constructor(output: WriteStream, drawsAnswer: boolean) {
    this.#terminal = new Terminal(output);
    this.drawsAnswer = drawsAnswer;
    divertNotes((text) => this.tell(text, 'warning'));
  }

  get terminal(): Terminal | undefined {
    return this.#terminal.hasKeyboard ? this.#terminal : undefined;
  }

  tell(text: string, tone: Tone = 'info'): void {
    this.#terminal.say(text, TONES[tone]);
  }

  list(rows: Row[]): void {
    const { width } = this.#terminal;
    const widest = rows.reduce((most, [name, about]) => (about ? Math.max(most, widthOf(oneLine(name))) : most), 0);
    const column = Math.min(widest, Math.floor(width * 0.4));
    const draw = ([name, about]: Row, index: number): string[] => {
      if (about === undefined) return [...(index > 0 ? [''] : []), ...wrap(bold(clean(name)), width)];
      const [label, text] = [cyan(oneLine(name)), oneLine(about)];
      const own = widthOf(label) > column ? wrapUnder('  ', label, width) : [];
      const lines =
        text || own.length === 0 ? wrapUnder(`  ${pad(own.length > 0 ? '' : label, column)}  `, text, width) : [];
      return [...own, ...lines];
    };
    this.#terminal.print(rows.flatMap(draw));
  }

  download(progress: Download): void {
    const { what, received, total } = progress;
    if (!this.#announced.has(what)) this.tell(`Fetching ${what}${total ? ` (${byteSize(total)})` : ''}`);
    this.#announced.add(what);
    this.#download = received === total ? undefined : progress;
  }

  async during<T>(label: string, work: Promise<T>): Promise<T> {
    const stop = this.#animate(() => [`${spinner()} ${dim(truncate(oneLine(label), this.#terminal.width - 2))}`]);
    try {
      return await work;
    } finally {
      stop();
    }
  }

  startTurn(): TurnDisplay {
    const turn = new LiveTurn(this.#terminal, this.#results, this.drawsAnswer);
    const stop = this.#animate(() => turn.activity());
    return {
      show: (event) => {
        if (event.type !== 'round') this.#download = undefined;
        turn.show(event);
      },
      end() {
        turn.end();
        stop();
      },
    };
  }

  unfold(call?: number): void {
    this.#terminal.gap();
    this.#terminal.print([...this.#results.unfold(this.#terminal.width, call), '']);
  }

  recap({ id, messages: all }: Conversation): void {
    const messages = all.filter((message) => !isDeepStrictEqual(message, UNANSWERED));
    const terminal = this.#terminal;
    const questions = messages.flatMap(({ role }, index) => (role === 'user' ? index : []));
    const from = questions.at(-RECAPPED_QUESTIONS) ?? 0;
    this.tell(`Resumed ${id}${from > 0 ? `, with ${count(from, 'message')} before these` : ''}.`);
    for (const message of messages.slice(from)) {
      if (message.role === 'tool') continue;
      terminal.gap();
      if (message.role === 'user') {
        const [first] = message.content;
        terminal.print(echo(first?.type === 'text' ? first.text : '[image]', terminal.width));
        continue;
      }
      const markdown = new MarkdownStream(() => terminal.width);
      const calls = message.toolCalls.map((call) =>
        dim(truncate(`→ ${oneLine(call.name)} ${callArguments(call)}`, terminal.width)),
      );
      terminal.print([...markdown.write(message.text), ...markdown.end(), ...calls]);
    }
    terminal.gap();
  }

  close(): void {
    divertNotes(undefined);
    this.#terminal.activity = undefined;
    this.#terminal.setPrompt(undefined);
    this.#terminal.release();
  }

  #animate(draw: () => string[]): () => void {
    const terminal = this.#terminal;
    const outer = terminal.activity;
    terminal.activity = () => (this.#download ? [`${spinner()} ${downloadProgress(this.#download)}`] : draw());
    const timer = setInterval(() => terminal.screen.refresh(), SPINNER_INTERVAL);
    return () => {
      clearInterval(timer);
      this.#download = undefined;
      terminal.activity = outer;
      terminal.screen.release();
      terminal.screen.refresh();
    };
  }
}
