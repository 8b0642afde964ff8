// A handler's `input_required`, asked the old way: as requests from server to client.
import { isObject } from '../../platform/json.js';
import { META_INPUT_KEY } from '../../protocol/constants.js';
import { ErrorCode, McpError } from '../../protocol/errors.js';
import type { InputRequest, InputRequests, Params, Result, RpcMessage } from '../../protocol/types.js';
import type { ServedCall } from '../../rpc/dispatcher.js';

const CAPABILITY_FOR: Record<string, string | undefined> = {
  'elicitation/create': 'elicitation',
  'sampling/createMessage': 'sampling',
  'roots/list': 'roots',
};

interface Pending {
  call: ServedCall;
  settle(outcome: Result | Error): void;
}

const failure = (reason: string): McpError => new McpError(ErrorCode.InternalError, reason);

export class Questions {
  readonly #timeout: number;
  readonly #pending = new Map<unknown, Pending>();
  #closed = false;

  constructor(timeout: number) {
    this.#timeout = timeout;
  }

  /** Asks all at once, and withdraws the rest if one fails. */
  async askAll(requests: InputRequests, call: ServedCall, capabilities: Params): Promise<Record<string, Result>> {
    for (const { method } of Object.values(requests)) {
      const needed = CAPABILITY_FOR[method];
      if (needed !== undefined && capabilities[needed]) continue;
      throw new McpError(ErrorCode.InvalidRequest, `This request needs ${needed ?? method}, which the client lacks`);
    }
    call.onCancel(() => this.#withdraw(failure('The request was cancelled'), call));
    try {
      const asked = Object.entries(requests).map(async ([key, request]) => [key, await this.#ask(key, request, call)]);
      return Object.fromEntries(await Promise.all(asked));
    } catch (error) {
      this.#withdraw(failure('Another question failed'), call);
      throw error;
    }
  }

  #ask(key: string, { method, params }: InputRequest, call: ServedCall): Promise<Result> {
    if (this.#closed || call.ended) throw failure(`The client left before it could be asked for ${method}`);
    // Unique among replicas, since any of them may receive the answer.
    const id = crypto.randomUUID();
    const given = params as Params | undefined;
    const elicitationId = given?.mode === 'url' ? id : undefined;
    const sent = { elicitationId, ...given, _meta: { ...given?._meta, [META_INPUT_KEY]: key } };
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        const reason = `The client did not answer ${method} within ${this.#timeout} ms (setting: inputTimeout; in a gateway, questionTimeout)`;
        this.#withdraw(failure(reason), call);
      }, this.#timeout);
      const settle = (outcome: Result | Error): void => {
        clearTimeout(timer);
        this.#pending.delete(id);
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      this.#pending.set(id, { call, settle });
      call.outlet.send({ jsonrpc: '2.0', id, method, params: sent });
    });
  }

  /** Returns whether the response was to a question asked here. */
  answer({ id, result, error }: RpcMessage): boolean {
    const pending = this.#pending.get(id);
    const refusal = `The client could not answer the server's question: ${error?.message ?? 'it sent no result'}`;
    pending?.settle(isObject(result) ? result : failure(refusal));
    return pending !== undefined;
  }

  #withdraw(error: McpError, only?: ServedCall): void {
    for (const [requestId, { call, settle }] of this.#pending) {
      if (only && call !== only) continue;
      const params = { requestId, reason: error.reason };
      call.outlet.send({ jsonrpc: '2.0', method: 'notifications/cancelled', params });
      settle(error);
    }
  }

  /** No answer can come any more. */
  close(): void {
    this.#closed = true;
    this.#withdraw(failure("The client left without answering the server's question"));
  }
}
