import type { AgentCall, AgentEvent, AgentResult } from '../../agent/events.js';
import type { Progress } from '../../protocol/types.js';
import { count, duration, progressBar, retryNote, tokenUse } from '../terminal/describe.js';
import { MarkdownStream } from '../terminal/markdown-stream.js';
import { clean, cyan, dim, italic, oneLine, yellow } from '../terminal/style.js';
import type { Terminal } from '../terminal/terminal.js';
import { wrap } from '../terminal/wrap.js';
import { callLine, type ResultLog } from './result-log.js';

export const SPINNER_INTERVAL = 80;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MAX_PREVIEW_CHARACTERS = 4000;

export const spinner = (): string =>
  cyan(SPINNER.charAt(Math.floor(performance.now() / SPINNER_INTERVAL) % SPINNER.length));

const secondsSince = (start: number): string => `${Math.floor((performance.now() - start) / 1000)} s`;

function progressLine({ progress, total, message }: Progress): string {
  const amount = total ? progressBar(Number(progress), Number(total)) : oneLine(String(progress));
  return dim(`  ${amount} ${oneLine(String(message ?? ''))}`);
}

/** Draws one turn: what is finished goes to the scrollback, and `activity` shows the rest. */
export class LiveTurn {
  readonly #terminal: Terminal;
  readonly #results: ResultLog;
  readonly #drawsAnswer: boolean;
  readonly #started = performance.now();
  readonly #running = new Map<string, { call: AgentCall; since: number; progress?: Progress }>();
  #round = 0;
  #markdown: MarkdownStream | undefined;
  /** The reasoning's unfinished line. */
  #thought: string | undefined;
  /** Text that is not drawn until it turns out not to be the answer. */
  #withheld = '';

  constructor(terminal: Terminal, results: ResultLog, drawsAnswer: boolean) {
    this.#terminal = terminal;
    this.#results = results;
    this.#drawsAnswer = drawsAnswer;
  }

  show(event: AgentEvent): void {
    const terminal = this.#terminal;
    switch (event.type) {
      case 'round':
        this.#round = event.round;
        if (event.round > 1) terminal.gap();
        break;
      case 'reasoning':
        this.#think(event.text);
        break;
      case 'text':
        if (this.#drawsAnswer) this.#write(event.text);
        else this.#withheld += event.text;
        break;
      case 'retry': {
        const discarded = this.#markdown ? ' The text above is discarded.' : '';
        this.end();
        terminal.say(retryNote(event) + discarded, yellow);
        break;
      }
      case 'response':
        if (event.calls > 0 && this.#withheld) this.#write(this.#withheld);
        this.end();
        if (event.calls > 0) terminal.say(`Round ${this.#round} · ${count(event.calls, 'call')}`, dim);
        break;
      case 'call':
      case 'running':
        this.#running.set(event.call.id, { call: event.call, since: performance.now() });
        break;
      case 'progress': {
        const running = this.#running.get(event.call.id);
        if (running) running.progress = event.progress;
        break;
      }
      case 'result':
        this.#running.delete(event.call.id);
        terminal.print(this.#results.fold(event, terminal.width, terminal.hasPrompt));
        break;
      case 'summarised':
        terminal.say(`Summarised ${event.messages} older messages for the model. The saved record is whole.`, dim);
        break;
      case 'warning':
        terminal.say(event.message, yellow);
        break;
      case 'done':
        this.#sumUp(event.result);
    }
  }

  activity(): string[] {
    const { width } = this.#terminal;
    if (this.#running.size > 0) {
      return [...this.#running.values()].flatMap(({ call, since, progress }) => [
        callLine(spinner(), call, secondsSince(since), width),
        ...(progress ? [progressLine(progress)] : []),
      ]);
    }
    const unfinished = this.#thought ? this.#thoughtLines(this.#thought.slice(-MAX_PREVIEW_CHARACTERS)) : [];
    const doing = this.#markdown || this.#withheld ? 'Writing' : this.#round > 0 ? 'Thinking' : 'Getting ready';
    const status = `${spinner()} ${dim(`${doing} · ${secondsSince(this.#started)} · Ctrl-C to stop`)}`;
    return [...unfinished, ...(this.#markdown?.preview() ?? []), status];
  }

  /** Makes final whatever the model has said so far. */
  end(): void {
    this.#endThought();
    this.#withheld = '';
    if (!this.#markdown) return;
    this.#terminal.print(this.#markdown.end());
    this.#terminal.gap();
    this.#markdown = undefined;
  }

  #write(text: string): void {
    this.#endThought();
    this.#markdown ??= new MarkdownStream(() => this.#terminal.width);
    this.#terminal.print(this.#markdown.write(text));
  }

  #thoughtLines(text: string): string[] {
    // The bar sets reasoning apart from the answer where there is no colour.
    return wrap(dim(italic(clean(text))), this.#terminal.width - 2).map((line) => dim('┆ ') + line);
  }

  #think(text: string): void {
    const lines = text.split('\n');
    lines[0] = (this.#thought ?? '') + lines[0];
    this.#thought = lines.pop();
    this.#terminal.print(lines.filter((line) => line.trim()).flatMap((line) => this.#thoughtLines(line)));
  }

  #endThought(): void {
    if (this.#thought === undefined) return;
    this.#think('\n');
    this.#thought = undefined;
    this.#terminal.gap();
  }

  #sumUp({ rounds, usage }: AgentResult): void {
    const parts = [
      rounds > 1 && count(rounds, 'round'),
      duration(performance.now() - this.#started),
      usage.inputTokens + usage.outputTokens > 0 && tokenUse(usage),
    ];
    this.#terminal.say(parts.filter(Boolean).join(' · '), dim);
  }
}
