import type { Writable } from 'node:stream';
import { Session } from '../../legacy/server/session.js';
import { ErrorCode, McpError } from '../../protocol/errors.js';
import type { RequestId, RpcMessage } from '../../protocol/types.js';
import { Dispatcher, type Outlet } from '../../rpc/dispatcher.js';
import {
  claimsModern,
  encodeMessage,
  errorResponse,
  isChatter,
  isRequest,
  metaProblem,
  parseMessage,
  shapeProblem,
  tooLarge,
} from '../../rpc/envelope.js';
import { idFromEdges, type LineListener, LineReader, LineWriter } from '../../rpc/lines.js';
import { resolveLimits, type ServeLimits } from '../../rpc/serve-limits.js';
import type { MessageTap, Service } from '../../rpc/service.js';
import type { ServeOptions, Serving } from './options.js';
import { claimStdout } from './stdout.js';

/** For the program's own clean-up, before timers and pools that it left open stop keeping it alive. */
const EXIT_GRACE = 1000;
const CHANGE_NOTICE = /\/(list_changed|updated)$/;

/** Not at the first sign of a full pipe: a client may write all its requests before it reads. */
const isCongested = ({ maxBufferedBytes }: ServeLimits): boolean =>
  process.stdout.writableLength > maxBufferedBytes && process.stdout.writableNeedDrain;

const idOf = (line: string): RequestId | undefined => idFromEdges(line.slice(0, 256), line.slice(-256));

/** Both eras at once: each request is served by the rules that it claims. */
class StdioChannel implements Outlet, LineListener {
  readonly dispatcher: Dispatcher;
  readonly session: Session;
  readonly writer: LineWriter;
  readonly #tap: MessageTap | undefined;
  readonly #heldBack = new Map<string, RpcMessage>();

  constructor(dispatcher: Dispatcher, output: Pick<Writable, 'write'>, tap: MessageTap | undefined) {
    this.dispatcher = dispatcher;
    this.writer = new LineWriter(output);
    this.#tap = tap;
    this.session = new Session(dispatcher);
    this.session.watch((message) => this.send(message));
  }

  onLine(line: string, damaged: boolean): void {
    if (damaged) {
      // A tool must not run on text that was lost in decoding.
      const error = new McpError(ErrorCode.ParseError, 'Parse error: the message is not UTF-8. Convert it first.');
      this.#refuse(idOf(line), error);
      return;
    }
    let value: unknown;
    try {
      value = parseMessage(line, this.dispatcher.limits.maxDepth);
    } catch (error) {
      // Text that is too deep may still say who is waiting for it.
      const wellFormed = (error as Error).message.includes('maxDepth');
      this.finish(errorResponse((wellFormed ? idOf(line) : null) ?? null, error));
      return;
    }
    this.#tap?.('to-server', value);
    const message = value as RpcMessage;
    if (
      shapeProblem(value) ||
      !isRequest(message) ||
      !(claimsModern(message) || message.method === 'server/discover')
    ) {
      this.session.receive(value, this);
      return;
    }
    const problem = metaProblem(message.params);
    if (problem) this.finish(errorResponse(message.id, problem));
    else this.dispatcher.run(this.dispatcher.service, message, this, this.session.calls);
  }

  onOversize(head: string, tail: string): void {
    this.#refuse(idFromEdges(head, tail), tooLarge(this.dispatcher.limits.maxMessageBytes));
  }

  /** The unread message is a request, or the answer to a question of ours. */
  #refuse(id: RequestId | undefined, error: McpError): void {
    const response = errorResponse(id ?? null, error);
    if (!this.session.questions.answer(response)) this.finish(response);
  }

  /** A client that is far behind loses progress and log lines, and hears of each change only once. */
  send(message: RpcMessage): void {
    if (!isCongested(this.dispatcher.limits)) this.finish(message);
    else if (CHANGE_NOTICE.test(message.method ?? '')) {
      if (this.#heldBack.size === 0) process.stdout.once('drain', () => this.#sendHeldBack());
      this.#heldBack.set(encodeMessage(message), message);
    } else if (!isChatter(message)) this.finish(message);
  }

  #sendHeldBack(): void {
    for (const notice of this.#heldBack.values()) this.finish(notice);
    this.#heldBack.clear();
  }

  finish(message?: RpcMessage | RpcMessage[]): void {
    if (!message) return;
    this.#tap?.('from-server', message);
    this.writer.write(encodeMessage(message));
  }
}

export function serveStdio(service: Service, options: ServeOptions): Serving {
  const { stdin, stdout } = process;
  const dispatcher = new Dispatcher(service, resolveLimits(options));
  const output = claimStdout();
  const channel = new StdioChannel(dispatcher, output, options.onMessage);
  const reader = new LineReader(dispatcher.limits.maxMessageBytes, channel);

  const onData = (chunk: Buffer): void => {
    reader.push(chunk);
    if (isCongested(dispatcher.limits)) {
      stdin.pause();
      stdout.once('drain', () => stdin.resume());
    }
  };

  let closing: Promise<void> | undefined;
  let onClosed: () => void;
  const closed = new Promise<void>((resolve) => {
    onClosed = resolve;
  });
  const shutDown = async (): Promise<void> => {
    await dispatcher.drain();
    stdin.off('data', onData).destroy();
    channel.session.close();
    channel.writer.flush();
    await new Promise((resolve) => output.write('', resolve));
    onClosed();
  };
  const onHangUp = async (): Promise<void> => {
    channel.session.questions.close();
    closing ??= shutDown();
    await closing;
    if (options.exitOnEnd !== false) setTimeout(() => process.exit(), EXIT_GRACE).unref();
  };

  stdin.on('data', onData).on('error', onHangUp);
  stdin.on('end', () => {
    reader.end();
    void onHangUp();
  });
  stdout.on('error', () => {
    dispatcher.abandonAll();
    void onHangUp();
  });

  const close = (): Promise<void> => {
    dispatcher.closed = true;
    closing ??= shutDown();
    return closing;
  };
  return {
    url: undefined,
    closed,
    close,
    [Symbol.asyncDispose]: close,
    stats: () => ({ inFlight: dispatcher.inFlight, sessions: 0, streams: 0, closing: closing !== undefined }),
  };
}
