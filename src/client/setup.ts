import { isLoopback } from '../platform/http.js';
import { isObject } from '../platform/json.js';
import type { ConnectionLimits } from '../platform/targets.js';
import { VERSION } from '../platform/version.js';
import { TASKS_EXTENSION } from '../protocol/constants.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { ElicitRequestParams, ElicitResult, InputRequest, InputResponse } from '../protocol/types.js';
import type { CallerSetup } from '../rpc/caller.js';
import type { ConnectOptions, InputContext, InputHandlers } from './options.js';
import type { Mask } from './secrets.js';

export interface Setup extends CallerSetup {
  options: ConnectOptions;
  /** Aborts when the start is given up, by the user or by `startTimeout`. */
  startSignal: AbortSignal;
}

/** A server that is odd in ever new ways must not grow memory or flood the user. */
const MAX_ODDITIES = 200;

const DEFAULT_LIMITS: Required<ConnectionLimits> = {
  startTimeout: 120_000,
  timeout: 300_000,
  maxTotalTimeout: 3_600_000,
  maxMessageBytes: 64 * 1024 * 1024,
  maxDepth: 128,
  maxListPages: 1000,
  maxListItems: 50_000,
};

/** A target that comes from a config carries limits of its own. */
function limitsOf(target: ConnectionLimits, options: ConnectionLimits): Required<ConnectionLimits> {
  const limits = { ...DEFAULT_LIMITS };
  limits.maxTotalTimeout = Math.max(limits.maxTotalTimeout, options.timeout ?? target.timeout ?? 0);
  for (const key of Object.keys(limits) as (keyof ConnectionLimits)[])
    limits[key] = options[key] ?? target[key] ?? limits[key];
  return limits;
}

function isSafeLink(link: string): boolean {
  const url = URL.canParse(link) ? new URL(link) : undefined;
  return url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url.hostname));
}

function withDefaults(request: ElicitRequestParams, answer: ElicitResult): ElicitResult {
  if (answer.action !== 'accept' || request.mode === 'url') return answer;
  const defaults = Object.entries(request.requestedSchema?.properties ?? {}).flatMap(([key, field]) =>
    isObject(field) && field.default !== undefined && field.default !== null ? [[key, field.default]] : [],
  );
  return { ...answer, content: { ...Object.fromEntries(defaults), ...answer.content } };
}

async function answer(handlers: InputHandlers, request: InputRequest, context: InputContext): Promise<InputResponse> {
  const { onElicit, onSample, roots } = handlers;
  if (request.method === 'elicitation/create' && onElicit) {
    if (request.params.mode === 'url' && !isSafeLink(request.params.url)) {
      throw new McpError(ErrorCode.InvalidParams, `${context.server} asked to open a link that is not https.`);
    }
    return withDefaults(request.params, await onElicit(request.params, context));
  }
  if (request.method === 'sampling/createMessage' && onSample)
    return (await onSample(request.params, context)) as InputResponse;
  if (request.method === 'roots/list' && roots) return { roots: typeof roots === 'function' ? await roots() : roots };
  throw new McpError(
    ErrorCode.MethodNotFound,
    `${context.server} sent ${request.method}, and this client has no handler for it (onElicit, onSample or roots).`,
  );
}

export function makeSetup(
  name: string,
  target: object,
  options: ConnectOptions,
  startSignal: AbortSignal,
  mask: Mask,
): Setup {
  const reported = new Set<string>();
  return {
    name,
    options,
    startSignal,
    mask,
    limits: limitsOf(target, options),
    clientInfo: options.clientInfo ?? { name: 'tooldock', version: VERSION },
    capabilities: {
      ...(options.onElicit && { elicitation: { form: {}, url: {} } }),
      ...(options.onSample && { sampling: {} }),
      ...(options.roots && { roots: {} }),
      extensions: { [TASKS_EXTENSION]: {} },
      ...options.capabilities,
    },
    logLevel: options.logLevel ?? (options.onLog && 'info'),
    onInput: (request, signal) => answer(options, request, { server: name, signal }),
    onLog: options.onLog,
    onNotification: options.onNotification,
    onMessage: options.onMessage,
    onOddity(kind, message) {
      if (reported.has(message) || reported.size >= MAX_ODDITIES) return;
      reported.add(message);
      options.onOddity?.({ kind, message });
    },
  };
}
