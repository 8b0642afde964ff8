import type { Conversation } from '../../agent/conversation.js';
import type { AgentEvent } from '../../agent/events.js';
import { note, print } from '../output.js';
import { byteSize, callArguments, callName, type Download, downloadProgress, retryNote } from '../terminal/describe.js';
import { oneLine } from '../terminal/style.js';
import type { Face, Row, TurnDisplay } from './face.js';

const MAX_QUOTED_CHARACTERS = 200;
const UNSIZED_STEP = 50e6;

function brief(text: string): string {
  return oneLine(text.slice(0, MAX_QUOTED_CHARACTERS)) + (text.length > MAX_QUOTED_CHARACTERS ? '…' : '');
}

/** For a log or a pipe: whole lines, and no styles. */
export class PlainFace implements Face {
  readonly drawsAnswer = false;
  readonly #downloadSteps = new Map<string, number>();

  tell(text: string): void {
    note(text.trimEnd());
  }

  list(rows: Row[]): void {
    print(rows.map(([name, about]) => (about === undefined ? name : `  ${name}  ${oneLine(about)}`)).join('\n'));
  }

  download(progress: Download): void {
    const { what, received, total } = progress;
    const step = Math.floor(received / (total ? total / 10 : UNSIZED_STEP));
    const last = this.#downloadSteps.get(what);
    this.#downloadSteps.set(what, step);
    if (last === undefined) note(`Fetching ${what}${total ? ` (${byteSize(total)})` : ''}`);
    else if (step !== last) note(downloadProgress(progress));
  }

  during<T>(_label: string, work: Promise<T>): Promise<T> {
    return work;
  }

  startTurn(): TurnDisplay {
    let said = '';
    let lines: string[] = [];
    const flush = (): void => {
      if (lines.length > 0) note(lines.join('\n'));
      lines = [];
    };
    // Parallel calls start and end together, and one write serves them all.
    const log = (line: string): void => {
      if (lines.push(line) === 1) setImmediate(flush);
    };
    const show = (event: AgentEvent): void => {
      switch (event.type) {
        case 'text':
          said += event.text;
          break;
        case 'retry':
          said = '';
          log(retryNote(event));
          break;
        case 'response':
          if (event.calls > 0 && said.trim()) log(said.trim());
          said = '';
          break;
        case 'call':
          log(`→ ${oneLine(callName(event.call))} ${brief(callArguments(event.call))}`.trimEnd());
          break;
        case 'result':
          if (event.outcome === 'error') log(`✗ ${oneLine(callName(event.call))}: ${brief(event.text)}`);
          break;
        case 'summarised':
          log(`Summarised ${event.messages} older messages for the model.`);
          break;
        case 'warning':
          log(event.message);
      }
    };
    return { show, end: flush };
  }

  unfold(): void {
    note('Results are kept for unfolding only in a terminal. /export writes them all to a file.');
  }

  recap({ id, title }: Conversation): void {
    note(`Resumed ${id}: ${title}`);
  }

  close(): void {}
}
