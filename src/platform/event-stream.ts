import type { Readable } from 'node:stream';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { LocalError } from './errors.js';

export type StreamEvent = EventSourceMessage;

export interface EventReader {
  onEvent(event: StreamEvent): void;
  /** The reconnection delay that the sender asks for, in milliseconds. */
  onRetry?(delay: number): void;
  /** The most that one event may hold. */
  maxBytes: number;
}

/** Reads server-sent events until the stream ends. Rejects if it breaks, an event is too large, or `onEvent` throws. */
export function readEvents(stream: Readable, { onEvent, onRetry, maxBytes }: EventReader): Promise<void> {
  return new Promise((resolve, reject) => {
    const refuse = (): never => {
      throw new LocalError('limit', `An event is larger than ${maxBytes} bytes`);
    };
    const parser = createParser({
      // The parser counts characters, of up to three bytes each, and only those that it has to hold back.
      onEvent: (event) =>
        event.data.length * 3 > maxBytes && Buffer.byteLength(event.data) > maxBytes ? refuse() : onEvent(event),
      onRetry,
      maxBufferSize: maxBytes,
      onError(error) {
        if (error.type === 'max-buffer-size-exceeded') refuse();
      },
    });
    let skipped = '\uFEFF';
    stream.setEncoding('utf8');
    stream.on('data', (text: string) => {
      try {
        parser.feed(skipped && text.startsWith(skipped) ? text.slice(1) : text);
        // The parser would hold a line that ends in CR until it sees whether LF follows, which may be never.
        skipped = text.endsWith('\r') ? '\n' : '';
        if (skipped) parser.feed(skipped);
      } catch (error) {
        reject(error);
        stream.destroy();
      }
    });
    stream.on('error', reject);
    stream.on('close', resolve);
  });
}
