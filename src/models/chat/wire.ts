import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { readEvents } from '../../platform/event-stream.js';
import { httpRequest, readBody, shownUrl } from '../../platform/http.js';
import { isObject, parseJson } from '../../platform/json.js';
import { ModelError } from '../errors.js';
import type { FittedTools } from '../tools/fitted-tools.js';
import {
  type Attempt,
  BadReply,
  CUT_OFF,
  type Endpoint,
  NOT_JSON,
  Refusal,
  type Reply,
  tooLarge,
  type Wire,
} from '../wire.js';
import { Assembler } from './assembler.js';
import { OllamaWindow } from './ollama.js';
import { RequestWriter } from './request.js';

/** How long a finished response may take to close, after which its socket is not worth keeping. */
const CLOSING_TIME = 250;

function parseChunk(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    throw new BadReply(NOT_JSON);
  }
}

/** The Chat Completions API. */
export class ChatWire implements Wire {
  readonly #endpoint: Endpoint;
  readonly #url: URL;
  readonly #headers: Record<string, string>;
  readonly #writers = new WeakMap<FittedTools, RequestWriter>();
  readonly #ollama: OllamaWindow | undefined;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
    this.#ollama = endpoint.provider?.name === 'ollama' ? new OllamaWindow(endpoint) : undefined;
    this.#url = new URL(endpoint.baseUrl);
    this.#url.pathname = `${this.#url.pathname.replace(/\/$/, '')}${this.#ollama ? '/v1' : ''}/chat/completions`;
    this.#headers = { 'content-type': 'application/json', accept: 'text/event-stream, application/json' };
    if (endpoint.key) this.#headers.authorization = `Bearer ${endpoint.key}`;
  }

  get contextWindow(): number | undefined {
    return this.#ollama?.tokens;
  }

  async send(attempt: Attempt): Promise<Reply> {
    const { request, tools, without, emit, onStart } = attempt;
    const { idleTimeout, maxResponseBytes } = this.#endpoint;
    let writer = this.#writers.get(tools);
    if (writer?.without !== without) {
      writer = new RequestWriter(this.#endpoint, tools, without);
      this.#writers.set(tools, writer);
    }
    const response = await httpRequest(this.#url, {
      method: 'POST',
      headers: this.#headers,
      body: writer.write(request),
      signal: request.signal,
      idleTimeout,
      onStart,
    });
    const status = response.statusCode ?? 0;
    if (status >= 300) throw new Refusal(String(await readBody(response, maxResponseBytes)), status, response.headers);

    await this.#ollama?.check(attempt).catch((error: unknown) => {
      response.destroy();
      throw error;
    });
    if (response.destroyed) throw new BadReply(CUT_OFF);
    const streamed = response.headers['content-type']?.includes('event-stream');
    const assembler = new Assembler(emit);
    return streamed ? this.#readStream(response, assembler) : this.#readWhole(response, assembler);
  }

  async #readStream(stream: Readable, assembler: Assembler): Promise<Reply> {
    const maxBytes = this.#endpoint.maxResponseBytes;
    let size = 0;
    let closed = false;
    await readEvents(stream, {
      maxBytes,
      onEvent({ event, data }) {
        if (closed || !data.trim()) return;
        size += data.length;
        if (size > maxBytes) throw tooLarge(maxBytes);
        if (event === 'error') throw new Refusal(data);
        if (data.trim() !== '[DONE]') return assembler.add(parseChunk(data));
        closed = true;
        const timer = setTimeout(() => stream.destroy(), CLOSING_TIME);
        stream.once('close', () => clearTimeout(timer));
      },
    }).catch((error: NodeJS.ErrnoException) => {
      // Only the token counts can be lost once the model has finished.
      if (error.code !== 'ECONNRESET' || !(closed || assembler.finished)) throw error;
    });
    return assembler.end(closed);
  }

  /** Some endpoints ignore `stream`, and some stream under another content type. */
  async #readWhole(response: IncomingMessage, assembler: Assembler): Promise<Reply> {
    const body = new TextDecoder().decode(await readBody(response, this.#endpoint.maxResponseBytes));
    if (/^\s*(data|event)?:/.test(body))
      return this.#readStream(Readable.from([body], { objectMode: false }), assembler);
    const completion = body.trimStart().startsWith('{') ? parseChunk(body) : undefined;
    assembler.add(completion);
    if (isObject(completion) && Array.isArray(completion.choices) && completion.choices[0]) return assembler.end(true);
    const message = `${shownUrl(this.#url)} did not answer as a Chat Completions API. Check the base URL; most end in /v1.`;
    throw new ModelError('bad-stream', message);
  }
}
