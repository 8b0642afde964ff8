import type { IncomingMessage, ServerResponse } from 'node:http';
import { ErrorCode, McpError } from '../../protocol/errors.js';
import { BusyError } from '../../rpc/busy.js';
import type { HeaderMap, OpenReplies } from '../../rpc/http-reply.js';
import { IncomingCall } from './incoming-call.js';
import type { Upload } from './upload.js';

/** A response this long may not fit the socket's buffer at once. */
const LARGE_BODY = 16 * 1024;
const STALLED_READER_TIMEOUT = 60_000;
/** From here on, JSON writes a number with an exponent: it was never an exact integer. */
const LARGEST_PLAIN_NUMBER = 1e21;

/** Node keeps each pipelined response in memory until those before it have been read. */
const MAX_PIPELINED = 8;
const pipelined = new WeakMap<object, { count: number }>();

function isTooFarAhead({ socket }: IncomingMessage, response: ServerResponse): boolean {
  if (response.socket !== null) return false;
  const waiting = pipelined.get(socket) ?? { count: 0 };
  pipelined.set(socket, waiting);
  response.once('socket', () => waiting.count--);
  return ++waiting.count > MAX_PIPELINED;
}

function refuseRounded(_key: string, value: unknown): unknown {
  const size = typeof value === 'number' ? Math.abs(value) : 0;
  if (size <= Number.MAX_SAFE_INTEGER || size >= LARGEST_PLAIN_NUMBER) return value;
  const reason = 'A body parser has rounded a large integer. Mount the MCP handler ahead of express.json().';
  throw new McpError(ErrorCode.InvalidRequest, reason);
}

/** A body that a framework has read, as bytes again, so that the same limits apply to it. */
function restoreBody(body: unknown): Buffer {
  if (typeof body === 'string' || body instanceof Uint8Array) return Buffer.from(body);
  try {
    return Buffer.from(JSON.stringify(body, refuseRounded) ?? '');
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new McpError(ErrorCode.ParseError, 'Parse error: JSON is nested too deep (setting: maxDepth)');
  }
}

export class NodeCall extends IncomingCall {
  readonly #request: IncomingMessage & { body?: unknown };
  readonly #response: ServerResponse;
  readonly #parsedBody: unknown;

  constructor(
    replies: OpenReplies,
    request: IncomingMessage & { originalUrl?: string },
    response: ServerResponse,
    parsedBody?: unknown,
  ) {
    const { headers } = request;
    const target = request.originalUrl ?? request.url ?? '/';
    super(replies, request.method ?? 'GET', target, (name) => headers[name] as string | undefined);
    this.#request = request;
    this.#response = response;
    // Express passes `next` in this place.
    this.#parsedBody = typeof parsedBody === 'function' ? undefined : parsedBody;
  }

  get secure(): boolean {
    return 'encrypted' in this.#request.socket;
  }

  readBody(upload: Upload): void {
    const request = this.#request;
    if (isTooFarAhead(request, this.#response)) {
      this.refuse(503, new BusyError(503, `More than ${MAX_PIPELINED} responses wait unread on this connection`));
      return;
    }
    if (this.#parsedBody === undefined && !request.readableEnded) {
      // After a refusal the rest is read and dropped, so that the client gets to see it.
      request.on('data', (chunk: Buffer) => upload.add(chunk));
      request.on('end', () => upload.end());
      request.on('close', () => upload.discard());
      return;
    }
    try {
      upload.add(restoreBody(this.#parsedBody ?? request.body));
    } catch (error) {
      this.refuse(400, error);
      return;
    }
    upload.end();
  }

  protected writeWhole(status: number, headers: HeaderMap, body: string | undefined): void {
    if (status !== 204) headers['content-length'] = body === undefined ? '0' : `${Buffer.byteLength(body)}`;
    if (this.replies.closing) headers.connection = 'close';
    if (body !== undefined && body.length > LARGE_BODY) {
      this.hold();
      this.#response.setTimeout(STALLED_READER_TIMEOUT);
    }
    this.#response.writeHead(status, headers).end(body);
  }

  protected writeHead(headers: HeaderMap): void {
    // An endless stream usually ends at shutdown, when its connection must not be used again.
    if (this.replies.closing || this.endless) headers.connection = 'close';
    this.#response.writeHead(200, headers).flushHeaders();
  }

  protected write(text: string): void {
    this.#response.write(text);
  }

  protected end(): void {
    if (this.buffered > LARGE_BODY) this.#response.setTimeout(STALLED_READER_TIMEOUT);
    this.#response.end();
  }

  protected destroy(): void {
    this.#response.destroy();
  }

  protected watch(): void {
    const response = this.#response;
    if (response.closed || this.#request.socket.destroyed) this.closed();
    else if (response.socket) response.on('close', () => this.closed());
    else {
      // A pipelined response that still waits for its turn is never told that the connection is gone.
      const { socket } = this.#request;
      const onClose = (): void => {
        socket.off('close', onClose);
        this.closed();
      };
      socket.setMaxListeners(0).on('close', onClose);
      response.on('close', onClose);
    }
  }

  protected get buffered(): number {
    return this.#response.writableLength;
  }
}
