// Newline-delimited framing for stdio, in time linear in the input.
import type { Writable } from 'node:stream';

const NEWLINE = 0x0a;
const REPLACEMENT = '\ufffd';
/** Enough of an oversized line's two ends to find its id. */
const EDGE_BYTES = 256;
/** A peer can start on a batch of this many characters while we prepare the next. */
const FLUSH_LENGTH = 2048;

export interface LineListener {
  /** `damaged` means that its bytes were not UTF-8, so that it holds U+FFFD in their place. */
  onLine(line: string, damaged: boolean): void;
  /** A line past the limit was skipped. `head` and `tail` are its first and last bytes. */
  onOversize(head: string, tail: string): void;
}

/** A peer may send U+FFFD itself, so the bytes decide. Loaded late, since an import would slow every start. */
const isDamaged = (text: string, bytes: Buffer): boolean =>
  text.includes(REPLACEMENT) && !process.getBuiltinModule('node:buffer').isUtf8(bytes);

export class LineReader {
  readonly #maxBytes: number;
  readonly #listener: LineListener;
  #partial: Buffer[] = [];
  #partialBytes = 0;
  #skipped: { head: Buffer; tail: Buffer } | undefined;

  constructor(maxBytes: number, listener: LineListener) {
    this.#maxBytes = maxBytes;
    this.#listener = listener;
  }

  push(chunk: Buffer): void {
    let start = 0;
    const last = chunk.lastIndexOf(NEWLINE);
    // Lines that began earlier, or may be too long, go one by one; the rest is decoded in one piece.
    while (start <= last && (this.#partialBytes > 0 || last - start > this.#maxBytes)) {
      start = this.#takeLine(chunk, start);
    }
    if (start < last) {
      const text = chunk.toString('utf8', start, last);
      if (text.includes(REPLACEMENT)) while (start <= last) start = this.#takeLine(chunk, start);
      else for (const line of text.split('\n')) this.#emit(line, false);
    }
    if (last + 1 < chunk.length) this.#keep(chunk.subarray(last + 1));
  }

  /** Returns where the next line starts. */
  #takeLine(chunk: Buffer, start: number): number {
    const end = chunk.indexOf(NEWLINE, start);
    this.#keep(chunk.subarray(start, end));
    this.end();
    return end + 1;
  }

  /** Ends the current line, as when input stops without a newline. */
  end(): void {
    const [parts, skipped] = [this.#partial, this.#skipped];
    this.#partial = [];
    this.#partialBytes = 0;
    this.#skipped = undefined;
    if (skipped) this.#listener.onOversize(skipped.head.toString(), skipped.tail.toString());
    else {
      const bytes = Buffer.concat(parts);
      const line = bytes.toString();
      this.#emit(line, isDamaged(line, bytes));
    }
  }

  #emit(line: string, damaged: boolean): void {
    const text = line.trim();
    if (text !== '') this.#listener.onLine(text, damaged);
  }

  #keep(part: Buffer): void {
    this.#partialBytes += part.length;
    this.#partial.push(part);
    if (this.#partialBytes <= this.#maxBytes) return;
    const bytes = Buffer.concat(this.#skipped ? [this.#skipped.tail, part] : this.#partial);
    this.#skipped = {
      head: this.#skipped?.head ?? Buffer.from(bytes.subarray(0, EDGE_BYTES)),
      tail: Buffer.from(bytes.subarray(-EDGE_BYTES)),
    };
    this.#partial = [];
  }
}

/** Joins the lines of one tick into one write. */
export class LineWriter {
  readonly #output: Pick<Writable, 'write'>;
  #batch = '';
  #scheduled = false;

  constructor(output: Pick<Writable, 'write'>) {
    this.#output = output;
  }

  write(line: string): void {
    this.#batch += `${line}\n`;
    if (this.#batch.length >= FLUSH_LENGTH) this.flush();
    else if (!this.#scheduled) {
      this.#scheduled = true;
      process.nextTick(this.#flushScheduled);
    }
  }

  flush(): void {
    if (this.#batch === '') return;
    const batch = this.#batch;
    this.#batch = '';
    this.#output.write(batch);
  }

  readonly #flushScheduled = (): void => {
    this.#scheduled = false;
    this.flush();
  };
}

/** The id of a message of which only the two ends are known, if it stands first or last. */
export function idFromEdges(head: string, tail: string): string | number | undefined {
  const match =
    /^\s*\{\s*(?:"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*,\s*)*"id"\s*:\s*(-?\d+|"[^"\\]*")/.exec(head) ??
    /"id"\s*:\s*(-?\d+|"[^"\\]*")\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$/.exec(tail);
  const id = match?.[1];
  return id === undefined ? undefined : id.startsWith('"') ? id.slice(1, -1) : Number(id);
}
