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
    const parser = createParser({
      onEvent,
      onRetry,
      maxBufferSize: maxBytes,
      onError(error) {
        if (error.type !== 'max-buffer-size-exceeded') return;
        throw new LocalError('limit', `An event is larger than ${maxBytes} bytes`);
      },
    });
    stream.setEncoding('utf8');
    stream.on('data', (text: string) => {
      try {
        parser.feed(text);
      } catch (error) {
        reject(error);
        stream.destroy();
      }
    });
    stream.on('error', reject);
    stream.on('close', resolve);
  });
}
