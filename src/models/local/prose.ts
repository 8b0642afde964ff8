import type { ModelEvent } from '../types.js';

export type ProseEvent = Extract<ModelEvent, { type: 'text' | 'reasoning' }>;

const THINK_OPEN = '<think>';
const THINK_CLOSE = '</think>';

/** Where the end of `text` could still grow into `tag`, with the blanks before it. */
function undecidedFrom(text: string, tag: string): number {
  const start = text.lastIndexOf('<');
  return (start !== -1 && tag.startsWith(text.slice(start)) ? text.slice(0, start) : text).trimEnd().length;
}

/**
 * Streams a model's words as reasoning (a leading `<think>` block) and text, up to `stopTag` if one is given.
 * Returns all that was written before that tag, or undefined if it never came.
 */
export async function* readProse(
  pieces: AsyncIterable<string>,
  stopTag?: string,
): AsyncGenerator<ProseEvent, string | undefined> {
  let written = '';
  let pending = '';
  let type: ProseEvent['type'] | undefined;
  let fresh = true;
  function* flush(end: number): Generator<ProseEvent> {
    const text = fresh ? pending.slice(0, end).trimStart() : pending.slice(0, end);
    pending = pending.slice(end);
    if (!text) return;
    fresh = false;
    yield { type: type ?? 'text', text };
  }

  for await (const piece of pieces) {
    written += piece;
    pending += piece;
    if (type === undefined) {
      pending = pending.trimStart();
      if (pending.length < THINK_OPEN.length && THINK_OPEN.startsWith(pending)) continue;
      type = pending.startsWith(THINK_OPEN) ? 'reasoning' : 'text';
      if (type === 'reasoning') pending = pending.slice(THINK_OPEN.length);
    }
    for (;;) {
      const tag: string | undefined = type === 'reasoning' ? THINK_CLOSE : stopTag;
      const at = tag === undefined ? -1 : pending.indexOf(tag);
      if (tag === undefined || at === -1) {
        yield* flush(undecidedFrom(pending, tag ?? ''));
        break;
      }
      const fromTag = pending.slice(at);
      yield* flush(pending.slice(0, at).trimEnd().length);
      if (type === 'text') return written.slice(0, -fromTag.length);
      [type, pending, fresh] = ['text', fromTag.slice(tag.length), true];
    }
  }
  yield* flush(pending.trimEnd().length);
  return undefined;
}

export async function readAll(pieces: AsyncIterable<string>): Promise<string> {
  let text = '';
  for await (const piece of pieces) text += piece;
  return text;
}
