import { codeLabel, codeLines, renderMarkdown } from './markdown.js';
import { clean } from './style.js';
import { wrap } from './wrap.js';

const FENCE = /^( {0,3})(`{3,}(?=[^`]*$)|~{3,})(.*)$/;
const LIST_ITEM = /^(?:[-*+]|\d{1,9}[.)]) /;
/** The preview is drawn many times a second, so past this only the end of the block is shown, unstyled. */
const MAX_PREVIEW_CHARACTERS = 6000;

/**
 * Renders Markdown as it arrives. It decides only on whole lines, so the output does not depend on how the text was
 * cut, and an escape sequence is whole by the time it is removed. Each block is lexed once, when it has ended.
 */
export class MarkdownStream {
  readonly #width: () => number;
  #partial = '';
  #block = '';
  #fence: { marker: string; indent: RegExp; language: string } | undefined;
  #afterBlank = false;
  #started = false;
  #gapOwed = false;

  constructor(width: () => number) {
    this.#width = width;
  }

  /** Returns the lines that this text made final. */
  write(text: string): string[] {
    const lines = text.split('\n');
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop() ?? '';
    return lines.flatMap((line) => this.#take(clean(line)));
  }

  end(): string[] {
    return [...(this.#partial ? this.write('\n') : []), ...this.#endBlock()];
  }

  /** How the text that is not final yet looks so far. */
  preview(): string[] {
    const width = this.#width();
    const partial = clean(this.#partial.slice(-MAX_PREVIEW_CHARACTERS));
    const source = this.#block + partial;
    if (!source.trim()) return [];
    let lines: string[];
    if (this.#fence) lines = codeLines(partial, this.#fence.language, width);
    else if (source.length < MAX_PREVIEW_CHARACTERS) lines = renderMarkdown(source, width);
    else lines = wrap(source.slice(-MAX_PREVIEW_CHARACTERS), width);
    return this.#gapOwed ? ['', ...lines] : lines;
  }

  #take(line: string): string[] {
    const [, indent = '', marker, info = ''] = FENCE.exec(line) ?? [];
    if (this.#fence) {
      if (!marker?.startsWith(this.#fence.marker) || info.trim()) {
        return this.#emit(codeLines(line.replace(this.#fence.indent, ''), this.#fence.language, this.#width()));
      }
      this.#fence = undefined;
      this.#gapOwed = this.#started;
      return [];
    }
    if (!line.trim()) {
      this.#afterBlank = true;
      if (this.#block) this.#block += '\n';
      return [];
    }
    const inList = LIST_ITEM.test(this.#block);
    if (marker && !(inList && indent)) {
      const ended = this.#endBlock(true);
      this.#fence = { marker, language: info.trim(), indent: new RegExp(`^ {0,${indent.length}}`) };
      return [...ended, ...this.#emit(codeLabel(info.trim(), this.#width()))];
    }
    const startsBlock = this.#afterBlank ? !line.startsWith(' ') : LIST_ITEM.test(line);
    const ended = startsBlock ? this.#endBlock(this.#afterBlank) : [];
    this.#afterBlank = false;
    this.#block += `${line}\n`;
    return ended;
  }

  #endBlock(gap = false): string[] {
    const lines = this.#emit(renderMarkdown(this.#block, this.#width()));
    this.#block = '';
    this.#gapOwed ||= gap && this.#started;
    return lines;
  }

  #emit(lines: string[]): string[] {
    if (lines.length === 0) return lines;
    const gap = this.#gapOwed;
    this.#started = true;
    this.#gapOwed = false;
    return gap ? ['', ...lines] : lines;
  }
}
