import type { HeaderMap, OpenReplies } from '../../rpc/http-reply.js';
import { IncomingCall } from './incoming-call.js';
import type { Upload } from './upload.js';

const encoder = new TextEncoder();

export class FetchCall extends IncomingCall {
  readonly secure: boolean;
  readonly #request: Request;
  readonly #resolve: (response: Response) => void;
  #stream: ReadableStreamDefaultController<Uint8Array> | undefined;

  constructor(replies: OpenReplies, request: Request, resolve: (response: Response) => void) {
    const url = new URL(request.url);
    const header = (name: string): string | undefined =>
      request.headers.get(name) ?? (name === 'host' ? url.host : undefined);
    super(replies, request.method, url.pathname + url.search, header);
    this.secure = url.protocol === 'https:';
    this.#request = request;
    this.#resolve = resolve;
  }

  async readBody(upload: Upload): Promise<void> {
    try {
      for await (const chunk of this.#request.body?.values({ preventCancel: true }) ?? []) {
        if (!upload.add(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length))) return;
      }
    } catch {
      upload.discard();
      this.refuse(400, 'The request body broke off, or something else had read it already');
    }
    upload.end();
  }

  protected writeWhole(status: number, headers: HeaderMap, body: string | undefined): void {
    this.#resolve(new Response(body, { status, headers }));
    this.closed();
  }

  protected writeHead(headers: HeaderMap): void {
    const body = new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.#stream = controller;
        },
        cancel: () => {
          this.#stream = undefined;
          this.closed();
        },
      },
      { highWaterMark: 0, size: (chunk) => chunk.length },
    );
    this.#resolve(new Response(body, { headers }));
  }

  protected write(text: string): void {
    this.#stream?.enqueue(encoder.encode(text));
  }

  protected end(): void {
    this.#stream?.close();
    this.#stream = undefined;
    this.closed();
  }

  protected destroy(): void {
    this.#stream?.error(new Error('The client was too slow to read this stream (setting: maxBufferedBytes)'));
    this.#stream = undefined;
  }

  protected watch(): void {
    const { signal } = this.#request;
    const onAbort = (): void => {
      // The runtime still waits for a response, though nobody will read it.
      this.#resolve(new Response(null, { status: 499 }));
      this.end();
    };
    if (signal.aborted) onAbort();
    else signal.addEventListener('abort', onAbort, { once: true });
  }

  protected get buffered(): number {
    return -(this.#stream?.desiredSize ?? 0);
  }
}
