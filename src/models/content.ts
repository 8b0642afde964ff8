// What every API needs done to the content of a message.
import type { Part, ToolMessage } from './types.js';

export type ImagePart = Extract<Part, { type: 'image' }>;

const IMAGE_TYPES = /^image\/(png|jpeg|gif|webp)$/;

/** Providers refuse half of a surrogate pair, which a careless cut leaves behind. */
export function sendableJson(json: string): string {
  if (!json.includes('\\ud')) return json;
  // JSON.stringify escapes only surrogates that stand alone.
  return json.replace(/\\(?:\\|ud[89a-f]..)/g, (escaped) => (escaped.length === 2 ? escaped : '\ufffd'));
}

/** Parts that a provider accepts: never none, no blank text, and a note in place of an image that it cannot take. */
export function sendableParts(content: readonly Part[], images: boolean): Part[] {
  const parts = content.flatMap((part): Part[] => {
    if (part.type === 'text') return /\S/.test(part.text) ? [{ type: 'text', text: part.text }] : [];
    if (images && part.data && IMAGE_TYPES.test(part.mimeType)) return [part];
    return [{ type: 'text', text: `[An image (${part.mimeType}) that this model cannot be shown]` }];
  });
  return parts.length > 0 ? parts : [{ type: 'text', text: '(empty)' }];
}

export const isImage = (part: Part): part is ImagePart => part.type === 'image';

export function joinText(parts: readonly Part[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '[An image, attached below]')).join('\n');
}

/** A result as one text and its images. Most APIs have no flag for a failed call, so the text says so. */
export function splitResult(message: ToolMessage, images: boolean): { text: string; images: ImagePart[] } {
  const parts = sendableParts(message.content, images);
  const text = joinText(parts);
  return { text: message.isError && !/^error\b/i.test(text) ? `Error: ${text}` : text, images: parts.filter(isImage) };
}
