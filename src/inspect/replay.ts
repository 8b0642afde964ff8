// A recording as a server: it answers the requests that it holds, in any order, and refuses the rest.
import { UsageError } from '../platform/errors.js';
import { readTextIfPresent } from '../platform/files.js';
import { stringifyJson } from '../platform/json.js';
import { inKeyOrder } from '../platform/key-order.js';
import { MASK } from '../platform/secrets.js';
import { META_SERVER_INFO, PROTOCOL_VERSION } from '../protocol/constants.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { Params, Result } from '../protocol/types.js';
import type { Exchange, McpRequest, Service } from '../rpc/service.js';
import { finalExchanges, type RecordedExchange } from './exchanges.js';
import { parseRecording } from './recording.js';

const CACHE_HINTS = { ttlMs: 0, cacheScope: 'private' };
const LISTS: Record<string, string> = {
  'tools/list': 'tools',
  'prompts/list': 'prompts',
  'resources/list': 'resources',
  'resources/templates/list': 'resourceTemplates',
};
const SIMILAR_SHOWN = 3;

/** What makes two requests the same, whatever their era, metadata and key order. */
function keyOf(method: string, { _meta, inputResponses, requestState, task, ...params }: Params): string {
  if (Object.keys(params.arguments ?? {}).length === 0) params.arguments = undefined;
  return `${method} ${stringifyJson(inKeyOrder(params))}`;
}

/** A masked secret in a recorded request stands for any text within its string. */
function matchesMasked(key: string, recorded: string): boolean {
  const literal = (text: string): string => text.replace(/[^\w\s]/g, '\\$&');
  return new RegExp(`^${recorded.split(MASK).map(literal).join('[^"]*')}$`).test(key);
}

class Replay implements Service {
  readonly #file: string;
  readonly #opening: Result;
  readonly #answers = new Map<string, { exchanges: RecordedExchange[]; used: number }>();

  constructor(file: string, exchanges: RecordedExchange[]) {
    this.#file = file;
    this.#opening = exchanges.findLast(({ result }) => result?.capabilities && !result.content)?.result ?? {};
    for (const exchange of exchanges) {
      const key = keyOf(exchange.method, exchange.params);
      const earlier = this.#answers.get(key)?.exchanges;
      // A later run replaces an earlier one's answers, and a later list an earlier list.
      if (earlier?.[0]?.run === exchange.run && !(exchange.method in LISTS)) earlier.push(exchange);
      else this.#answers.set(key, { exchanges: [exchange], used: 0 });
    }
  }

  readonly handle = ({ method, params }: McpRequest, exchange: Exchange): Result => {
    if (method === 'server/discover') return this.#discovery();
    const key = keyOf(method, params);
    const recorded = this.#next(key);
    const list = LISTS[method];
    if (!recorded && list) return { resultType: 'complete', [list]: [], ...CACHE_HINTS };
    if (!recorded) throw this.#missing(key, method, params);

    const progressToken = params._meta?.progressToken;
    if (progressToken !== undefined) {
      for (const progress of recorded.progress)
        exchange.notify('notifications/progress', { ...progress, progressToken });
    }
    const { result, error } = recorded;
    if (error) throw new McpError(error.code, error.message, error.data);
    return { ...((list || method === 'resources/read') && CACHE_HINTS), ...result, resultType: 'complete' };
  };

  /** Repeats of a request get its answers in their recorded order, and then the last again. */
  #next(key: string): RecordedExchange | undefined {
    const answers =
      this.#answers.get(key) ??
      [...this.#answers].find(([each]) => each.includes(MASK) && matchesMasked(key, each))?.[1];
    return answers?.exchanges[Math.min(answers.used++, answers.exchanges.length - 1)];
  }

  #discovery(): Result {
    const { capabilities = {}, instructions, serverInfo, _meta } = this.#opening;
    // Nothing changes in a recording, so there is nothing to subscribe to.
    const offered = ['tools', 'prompts', 'resources', 'completions'].filter((name) => (capabilities as Params)[name]);
    return {
      resultType: 'complete',
      supportedVersions: [PROTOCOL_VERSION],
      capabilities: Object.fromEntries(offered.map((name) => [name, {}])),
      instructions: instructions ?? undefined,
      ...CACHE_HINTS,
      _meta: { [META_SERVER_INFO]: serverInfo ?? _meta?.[META_SERVER_INFO] ?? { name: 'recording', version: '1' } },
    };
  }

  #missing(key: string, method: string, { name }: Params): McpError {
    const similar = [...this.#answers]
      .filter(([, { exchanges }]) => exchanges[0]?.method === method && exchanges[0].params.name === name)
      .slice(0, SIMILAR_SHOWN)
      .map(([each]) => each.slice(method.length + 1, 300));
    const hint = similar.length > 0 ? ` It has: ${similar.join(', ')}.` : '';
    const message = `The recording ${this.#file} has no answer to ${key.slice(0, 500)}.${hint} Record that request too`;
    return new McpError(ErrorCode.InvalidParams, message);
  }
}

/** The servers in a recording, under the names that they had. Each can go to `connect`, a hub or an agent. */
export function openRecording(path: string): Record<string, Service> {
  const text = readTextIfPresent(path);
  if (text === undefined) throw new UsageError(`There is no file ${path}.`);
  const byServer = new Map<string, ReturnType<typeof parseRecording>>();
  for (const message of parseRecording(text, path)) {
    if (!byServer.get(message.server)?.push(message)) byServer.set(message.server, [message]);
  }
  if (byServer.size === 0) throw new UsageError(`The recording ${path} holds no messages.`);
  return Object.fromEntries(
    [...byServer].map(([name, messages]) => [name, new Replay(path, finalExchanges(messages))]),
  );
}
