import { LocalError } from '../platform/errors.js';
import { parseJson, stringifyJson } from '../platform/json.js';
import { toErrorObject } from '../protocol/errors.js';
import { Caller } from '../rpc/caller.js';
import type { Connection } from '../rpc/connection.js';
import { Exchange, type McpRequest, type Service } from '../rpc/service.js';
import { discover, modernConnection } from './modern.js';
import type { Setup } from './setup.js';

/** Connects to a server in this process. Messages still pass as JSON, so neither side can change the other's objects. */
export async function openMemory(service: Service, setup: Setup): Promise<Connection> {
  const running = new Map<number, Exchange>();
  const deliver = (message: object, id: number): void => {
    caller.receive(parseJson(stringifyJson({ jsonrpc: '2.0', ...message }), Infinity), caller.find(id));
  };

  async function serve(text: string, id: number): Promise<void> {
    const exchange = new Exchange((method, params) => running.has(id) && deliver({ method, params }, id));
    running.set(id, exchange);
    try {
      deliver({ id, result: await service.handle(parseJson(text, Infinity) as McpRequest, exchange) }, id);
    } catch (error) {
      deliver({ id, error: toErrorObject(error) }, id);
    }
    running.delete(id);
  }

  const caller: Caller = new Caller(
    {
      transport: 'memory',
      send: (text, call) => call && void serve(text, call.id),
      cancel: (call) => running.get(call.id)?.cancel(),
      async close() {
        for (const exchange of running.values()) exchange.cancel();
      },
    },
    setup,
  );
  const discovery = await discover(caller, { signal: setup.startSignal });
  if (discovery) return modernConnection(caller, discovery);
  throw new LocalError('start_failed', `${setup.name} does not answer server/discover.`, { server: setup.name });
}
