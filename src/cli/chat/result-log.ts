import type { AgentEvent } from '../../agent/events.js';
import { clip } from '../../hub/text-size.js';
import { contentText } from '../../protocol/content.js';
import { terminalJson } from '../output.js';
import { callArguments, callName, count, duration } from '../terminal/describe.js';
import { bold, clean, dim, green, oneLine, red, yellow } from '../terminal/style.js';
import { truncate, widthOf, wrap, wrapExactly, wrapUnder } from '../terminal/wrap.js';

type ResultEvent = Extract<AgentEvent, { type: 'result' }>;

const FOLDED_LINES = 3;
const KEPT_RESULTS = 100;
/** More would only push the conversation out of the terminal's scrollback. */
const UNFOLDED_CHARACTERS = 100_000;
const MARKS = { ok: () => green('✓'), error: () => red('✗'), denied: () => yellow('⊘'), aborted: () => yellow('⊘') };
const VERDICTS = { denied: 'not allowed', aborted: 'cancelled' };

const gutter = (lines: string[]): string[] => lines.map((line) => dim('  │ ') + line);

function fullText({ result, text }: ResultEvent): string {
  return (result.content?.map(contentText).join('\n') || text).trimEnd();
}

/** A call on one line. `suffix` always fits; the arguments give way. */
export function callLine(mark: string, call: ResultEvent['call'], suffix: string, width: number): string {
  const what = `${bold(oneLine(callName(call)))} ${callArguments(call)}`.trimEnd();
  return `${mark} ${truncate(what, width - 5 - widthOf(suffix))}${dim(` · ${suffix}`)}`;
}

/** Draws results folded, and keeps the latest so that they can be unfolded. */
export class ResultLog {
  readonly #kept = new Map<number, ResultEvent>();
  #last = 0;

  /** `canUnfold` says whether there is a prompt at which to do so. */
  fold(event: ResultEvent, width: number, canUnfold: boolean): string[] {
    const number = ++this.#last;
    this.#kept.set(number, event);
    this.#kept.delete(number - KEPT_RESULTS);
    const { call, outcome } = event;
    if (outcome === 'denied' || outcome === 'aborted')
      return [callLine(MARKS[outcome](), call, VERDICTS[outcome], width)];

    const text = event.text.trim();
    const head = clean(text.slice(0, width * FOLDED_LINES * 4));
    // Indented JSON says little in three lines.
    const lines = text ? wrap(/^[[{]\s*\n/.test(head) ? oneLine(head) : head.replace(/\n\s*\n/g, '\n'), width - 4) : [];
    const shown = lines.slice(0, FOLDED_LINES).map(outcome === 'error' ? red : dim);
    if (lines.length > FOLDED_LINES || text.length > width * FOLDED_LINES * 4) {
      const full = fullText(event);
      const size = full.includes('\n') ? count(full.split('\n').length, 'line') : count(full.length, 'character');
      shown.push(dim(truncate(`… ${size} in all${canUnfold ? ` (Ctrl-O or /show ${number})` : ''}`, width - 4)));
    }
    return [callLine(MARKS[outcome](), call, duration(event.duration), width), ...gutter(shown)];
  }

  /** A call's arguments and whole result; by default the latest. */
  unfold(width: number, number: number = this.#last): string[] {
    const event = this.#kept.get(number);
    if (!event) {
      const known = [...this.#kept.keys()];
      return wrap(
        dim(known.length > 0 ? `Give a number from ${known[0]} to ${this.#last}.` : 'No tool has been called yet.'),
        width,
      );
    }
    const full = fullText(event);
    const rest = full.length > UNFOLDED_CHARACTERS ? `Cut, of ${full.length} characters. /export writes them all.` : '';
    return [
      ...wrapUnder(
        `${MARKS[event.outcome]()} `,
        `${bold(oneLine(callName(event.call)))}${dim(` · call ${number}`)}`,
        width,
      ),
      ...wrapExactly(dim(terminalJson(event.call.arguments, 2)), width - 2).map((line) => `  ${line}`),
      ...gutter(wrapExactly(clean(clip(full, UNFOLDED_CHARACTERS)), width - 4)),
      ...(rest ? gutter(wrap(dim(rest), width - 4)) : []),
    ];
  }
}
