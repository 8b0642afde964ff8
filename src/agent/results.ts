// Turns a tool's result into what the model is shown.
import { characterBoundary, estimateTokens } from '../hub/text-size.js';
import type { Part } from '../models/types.js';
import { stringifyJson } from '../platform/json.js';
import { contentText } from '../protocol/content.js';
import type { CallToolResult, ContentBlock } from '../protocol/types.js';
import { MIN_RESULT_CHARS } from './options.js';

/** How the formats that every provider takes begin, in base64. One wrong label would fail every later request. */
const IMAGE_FORMATS = Object.entries({ iVBOR: 'png', '/9j/': 'jpeg', R0lGOD: 'gif', UklGR: 'webp' });
const SAMPLE_CHARS = 4000;

export interface ResultRoom {
  maxChars: number;
  /** This result's share of a context window that is known. */
  maxTokens?: number;
}

export const errorResult = (text: string): CallToolResult => ({ content: [{ type: 'text', text }], isError: true });

export function imageOf(block: ContentBlock): Extract<Part, { type: 'image' }> | undefined {
  let data = '';
  if (block.type === 'image') data = block.data;
  else if (block.type === 'resource' && 'blob' in block.resource && block.resource.mimeType?.startsWith('image/')) {
    data = block.resource.blob;
  }
  const format = IMAGE_FORMATS.find(([start]) => data.startsWith(start))?.[1];
  return format === undefined ? undefined : { type: 'image', data, mimeType: `image/${format}` };
}

/** The result's content, falling back to its structured data. Images go as images, never as text. */
export function readResult(
  { content, structuredContent, isError }: CallToolResult,
  { maxImageBytes, preferStructured }: { maxImageBytes: number; preferStructured?: boolean },
): { text: string; images: Part[] } {
  const structured =
    structuredContent !== undefined &&
    ((preferStructured && !isError) || !content.some((block) => block.type === 'text' && block.text.trim() !== ''));
  const lines = structured ? [stringifyJson(structuredContent)] : [];
  const images: Part[] = [];
  let imageRoom = maxImageBytes;
  for (const block of content) {
    if (structured && block.type === 'text') continue;
    lines.push(contentText(block));
    const image = imageOf(block);
    if (!image) continue;
    const bytes = Buffer.byteLength(image.data, 'base64');
    if (bytes <= imageRoom) {
      imageRoom -= bytes;
      images.push(image);
    } else lines.push(`[Not shown: a result may hold ${maxImageBytes} bytes of images (setting: maxImageBytes).]`);
  }
  const text = lines.join('\n');
  return { text: text.trim() ? text : isError ? 'The tool failed and gave no reason.' : '(no output)', images };
}

export function charsThatFit(text: string, { maxChars, maxTokens }: ResultRoom): number {
  if (maxTokens === undefined || text.length <= MIN_RESULT_CHARS) return maxChars;
  const sample = text.slice(0, SAMPLE_CHARS);
  const fitting = Math.floor((maxTokens * sample.length) / estimateTokens(sample));
  return Math.min(maxChars, Math.max(MIN_RESULT_CHARS, fitting));
}

/** The text from `offset` on, cut to fit with a note on how to get the rest. */
export function page(text: string, offset: number, room: ResultRoom, pager: { tool: string; callId: string }): string {
  const start = characterBoundary(text, offset);
  const maxChars = charsThatFit(text.slice(start), room);
  if (text.length - start <= maxChars) return text.slice(start);
  const why = maxChars < room.maxChars ? "to fit the model's context" : '(setting: maxResultChars)';
  const note = (end: number): string =>
    `\n[Cut at character ${end} of ${text.length} ${why}. For more, call ${pager.tool} with ` +
    `${stringifyJson({ id: pager.callId, offset: end })}.]`;
  const end = characterBoundary(text, start + Math.max(MIN_RESULT_CHARS / 2, maxChars - note(text.length).length));
  return text.slice(start, end) + note(end);
}
