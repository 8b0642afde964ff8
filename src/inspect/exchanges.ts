// Pairs a recording's messages into requests with their final answers.
import type { ErrorObject, Params, Result, Task } from '../protocol/types.js';
import type { RecordedMessage } from './recording.js';

export interface RecordedExchange {
  run: string;
  method: string;
  params: Params;
  progress: Params[];
  result?: Result;
  error?: ErrorObject;
}

const taskIdOf = (result: Result | undefined): unknown =>
  result?.resultType === 'task' ? result.taskId : (result?.task as Task | undefined)?.taskId;

/** Rounds of questions and the polling of tasks fold into the answer that they ended with. */
export function finalExchanges(messages: RecordedMessage[]): RecordedExchange[] {
  const exchanges: RecordedExchange[] = [];
  const open = new Map<string, RecordedExchange>();
  const tasks = new Map<unknown, RecordedExchange>();

  for (const { connection, direction, message } of messages) {
    const { id, method, params, result, error } = message;
    if (direction === 'to-server') {
      if (method === undefined || id === undefined) continue;
      const exchange = { run: connection.split('/')[0] ?? '', method, params: params ?? {}, progress: [] };
      open.set(`${connection} ${id}`, exchange);
      exchanges.push(exchange);
    } else if (method === 'notifications/progress')
      open.get(`${connection} ${params?.progressToken}`)?.progress.push(params ?? {});
    else if (method === undefined) {
      const exchange = open.get(`${connection} ${id}`);
      if (!exchange || result?.resultType === 'input_required') continue;
      const started = tasks.get(exchange.params.taskId);
      if (!started && taskIdOf(result) !== undefined) tasks.set(taskIdOf(result), exchange);
      else if (!started) Object.assign(exchange, { result, error });
      else if (exchange.method === 'tasks/result') Object.assign(started, { result, error });
      else if (result?.result || result?.error) Object.assign(started, { result: result.result, error: result.error });
    }
  }
  return exchanges.filter(({ result, error }) => result || error);
}
