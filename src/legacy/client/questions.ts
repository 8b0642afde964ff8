import { ErrorCode, McpError, toErrorObject } from '../../protocol/errors.js';
import type { InputRequest, Result, RpcMessage } from '../../protocol/types.js';
import type { Call } from '../../rpc/call.js';
import type { Caller } from '../../rpc/caller.js';
import type { RequestOptions } from '../../rpc/connection.js';
import { ROOTS_CHANGED } from '../constants.js';

const QUESTION_METHODS = ['elicitation/create', 'sampling/createMessage', 'roots/list'];

/** Answers the requests that a handshake-era server sends to its client. */
export class Questions {
  readonly #caller: Caller;
  readonly #open = new Map<unknown, AbortController>();

  constructor(caller: Caller) {
    this.#caller = caller;
    void caller.closed.then(() => {
      for (const question of this.#open.values()) question.abort();
    });
  }

  /** Tells the server that the roots have changed, so that it asks for them again. */
  async offerRoots(options: RequestOptions): Promise<Result> {
    this.#caller.send({ jsonrpc: '2.0', method: ROOTS_CHANGED });
    // A server that wants them has asked by the time it answers this.
    await this.#caller.request('ping', {}, options);
    return {};
  }

  withdraw(id: unknown): void {
    this.#open.get(id)?.abort();
  }

  async answer({ id, method, params }: RpcMessage, via: Call | undefined): Promise<void> {
    const question = new AbortController();
    this.#open.set(id, question);
    let response: Pick<RpcMessage, 'result' | 'error'>;
    try {
      response = {
        result: method === 'ping' ? {} : await this.#ask({ method, params } as InputRequest, via, question),
      };
    } catch (error) {
      response = { error: toErrorObject(error) };
    }
    this.#open.delete(id);
    this.#caller.send({ jsonrpc: '2.0', id, ...response });
  }

  async #ask(request: InputRequest, via: Call | undefined, question: AbortController): Promise<Result> {
    if (!QUESTION_METHODS.includes(request.method)) {
      throw new McpError(ErrorCode.MethodNotFound, `Method not found: ${request.method}`);
    }
    const { referee, setup } = this.#caller;
    const call = via ?? (referee ? undefined : this.#caller.find());
    const { signal, cancellation, onInput = referee?.onInput ?? setup.onInput } = call?.options ?? {};
    const abort = (): void => question.abort();
    const release = this.#caller.hold(call);
    signal?.addEventListener('abort', abort);
    cancellation?.onCancel(abort);
    try {
      return (await onInput(request, question.signal)) as Result;
    } finally {
      signal?.removeEventListener('abort', abort);
      release();
    }
  }
}
