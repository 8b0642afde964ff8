import type { RequestId, RpcMessage } from '../../protocol/types.js';
import type { Outlet } from '../../rpc/dispatcher.js';
import { idOf } from '../../rpc/envelope.js';

/** The ids of the requests in a message or a batch. */
export function requestIds(value: unknown): RequestId[] {
  if (Array.isArray(value)) return value.flatMap((item) => (Array.isArray(item) ? [] : requestIds(item)));
  const id = idOf(value);
  return id !== null && (value as RpcMessage).method !== undefined ? [id] : [];
}

/** An outlet for each of `count` messages, which passes their responses on as one array. */
export function batchOutlet(outlet: Outlet, count: number): Outlet {
  const responses: RpcMessage[] = [];
  let waiting = count;
  return {
    identity: outlet.identity,
    header: outlet.header,
    countedBytes: Math.floor((outlet.countedBytes ?? 0) / count),
    send: (message) => outlet.send(message),
    finish(response) {
      if (response) responses.push(response as RpcMessage);
      if (--waiting === 0) outlet.finish(responses.length > 0 ? responses : undefined);
    },
  };
}
