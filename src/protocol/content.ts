import type { ContentBlock } from './types.js';

const byteCount = (base64: string): number => Buffer.byteLength(base64, 'base64');

/** A block as text. Binary data is described, never spelled out. */
export function contentText(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
    case 'audio':
      return `[${block.type}: ${block.mimeType}, ${byteCount(block.data)} bytes]`;
    case 'resource_link':
      return `[resource: ${block.uri}${block.description ? ` - ${block.description}` : ''}]`;
    case 'resource': {
      const { resource } = block;
      if ('text' in resource) return resource.text;
      return `[resource: ${resource.uri}, ${resource.mimeType ?? 'binary'}, ${byteCount(resource.blob)} bytes]`;
    }
    default:
      return `[content of unknown type ${(block as { type: unknown }).type}]`;
  }
}
