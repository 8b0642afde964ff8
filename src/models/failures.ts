// Turns whatever went wrong in a request into an error that names the cause and the fix.
import { LocalError, messageOf } from '../platform/errors.js';
import { isLoopback, shownUrl } from '../platform/http.js';
import { isObject } from '../platform/json.js';
import { ModelError, type ModelErrorKind } from './errors.js';
import type { FittedTools } from './tools/fitted-tools.js';
import { BadReply, CUT_OFF, type Endpoint, type Extra, Refusal } from './wire.js';

export interface Failure {
  error: ModelError;
  /** The error without advice, which is of no use while the request is being tried again. */
  reason?: string;
  retry: boolean;
  /** Milliseconds that the provider asks us to wait. */
  wait?: number;
  /** The connection closed before any answer, as one that was kept from the last request may. */
  hungUp?: boolean;
  /** The request may pass without this. */
  refused?: Extra;
}

const MAX_WAIT = 60_000;
const MAX_QUOTED = 600;
const RATE_LIMIT = /rate.?limit|too many requests|throttl|RESOURCE_EXHAUSTED|insufficient_quota/i;
const BAD_KEY = /API.key not valid|API_KEY_INVALID|invalid.api.key|authentication_error/i;
const INVALID = /invalid_request|invalid_?param|INVALID_ARGUMENT|data_?inspection_?failed|invalid_prompt/i;
const FILTERED = /data_?inspection_?failed|Content Exists Risk|content_filter/i;
const NO_MODEL =
  /model.{0,80}(not (found|exist)|does not exist)|model_not_found|(unknown|invalid|supported.{0,9}) model/i;
const OVERFLOW =
  /maximum context length|Range of input length should be|context_length_exceeded|exceeds the (available )?context|prompt is too long|request_too_large|model_context_window_exceeded|input token count.{0,40}exceeds the maximum|exceed_context_size_error/i;
const EXTRAS: [Extra, RegExp][] = [
  ['stream_options', /stream_options/],
  ['parallel_tool_calls', /parallel_tool_calls/],
  ['max_tokens', /max_completion_tokens/],
  ['thinking', /reasoning.summar|adaptive|block_binding|thinking-binding|include_?thoughts|not support thinking/i],
  ['temperature', /^(?=.*temperature)(?=.*(unsupported|not support|deprecated))/is],
  ['images', /(?<![a-z_'"])(image|vision|multi-?modal)/i],
];

/** The sentence in an error body, whichever of the usual shapes it has. */
function sentenceIn(body: unknown): string | undefined {
  if (typeof body === 'string') return body;
  if (Array.isArray(body)) return sentenceIn(body[0]);
  return isObject(body) ? (sentenceIn(body.error) ?? sentenceIn(body.message ?? body.detail ?? body.msg)) : undefined;
}

function quote(body: string, key: string | undefined): string {
  let text = body;
  try {
    text = sentenceIn(JSON.parse(body)) ?? body;
  } catch {
    text = /<title>([^<]*)/i.exec(body)?.[1] ?? body;
  }
  // Providers echo a wrong key, whole or in part.
  if (key && key.length > 3) text = text.replaceAll(key, '[key]');
  text = text.slice(0, MAX_QUOTED).replace(/\bsk-[\w*.-]{6,}|[\w-]*\*{4,}[\w-]+/g, '[key]');
  return text.replace(/[\s\p{Cc}]+/gu, ' ').replace(/^ |[. ]+$/g, '') || 'no reason given';
}

function requestedWait({ headers, message }: Refusal): number | undefined {
  const after = String(headers['retry-after']);
  const waits = [
    Number(headers['retry-after-ms']),
    Number(after) * 1000,
    Date.parse(after) - Date.now(),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(message)?.[1]) * 1000,
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

function kindOf(body: string, status: number | undefined, { quirks }: Endpoint): ModelErrorKind {
  if (status === 402 || quirks.finalQuota.test(body)) return 'quota';
  if (status === 401 || status === 403 || BAD_KEY.test(body)) return 'auth';
  if (status === 429 || RATE_LIMIT.test(body)) return 'rate-limit';
  if (status === 413 || OVERFLOW.test(body)) return 'overflow';
  if (status === undefined) return INVALID.test(body) ? 'bad-request' : 'unavailable';
  return status >= 500 || status === 408 || status === 409 ? 'unavailable' : 'bad-request';
}

const urlSetting = ({ provider }: Endpoint): string =>
  provider?.baseUrlVariables.slice(0, 2).join(' or ') ?? '--base-url';

function adviceOnRequest(body: string, status: number | undefined, endpoint: Endpoint, tools: FittedTools): string {
  const { model, provider, quirks } = endpoint;
  const tool = tools.blamedIn(body);
  if (tool) return `This is about the tool "${tool}". Run "tooldock check" on its server, or list it in excludeTools.`;
  const successor = quirks.retired?.get(model);
  if (successor) return `The model ${model} has been retired. Use --model ${provider?.name}/${successor}.`;
  if (/does not support tools/.test(body)) return 'Choose a model that can call tools with --model.';
  if (FILTERED.test(body)) {
    return 'Its content filter will refuse this conversation again. Start a new one (/clear), or change the model.';
  }
  if (NO_MODEL.test(body)) {
    return provider?.name === 'ollama' ? `Run "ollama pull ${model}".` : `Check the model's name, "${model}".`;
  }
  if (status !== 404 && status !== 405) return '';
  return `Check the model's name, and that ${shownUrl(endpoint.baseUrl)} (${urlSetting(endpoint)}) is the API's base URL${provider ? '' : '; most end in /v1'}.`;
}

function explainRefusal(refusal: Refusal, endpoint: Endpoint, tools: FittedTools): Failure {
  const { message: body, headers } = refusal;
  const { label, keyVariable, quirks } = endpoint;
  // An error inside a stream may carry the status that it would have had.
  const status = refusal.status ?? (Number(/"(?:code|status)":\s*"?([45]\d\d)\b/.exec(body)?.[1]) || undefined);
  const kind = kindOf(body, status, endpoint);
  const wait = requestedWait(refusal);
  const passing = kind === 'rate-limit' || kind === 'unavailable';
  const told = headers['x-should-retry'];
  const later = wait && wait > MAX_WAIT ? `Try again in ${Math.ceil(wait / 1000)} s.` : undefined;
  const advice = {
    auth: `${endpoint.key ? 'Check' : 'Set'} ${keyVariable ?? urlSetting(endpoint)}. ${quirks.authHint ?? ''}`,
    quota: 'Add credit or quota to the account, or choose another model with --model.',
    'rate-limit': later ?? 'Try again in a while.',
    overflow: 'The request is too long for the model. Send less, start a new conversation, or use fewer tools.',
    unavailable: later ?? 'Try again in a while, or choose another model with --model.',
    'bad-request': adviceOnRequest(body, status, endpoint, tools),
    'bad-stream': '',
  }[kind];
  const said = quote(body, endpoint.key);
  const reason = `${label} ${refusal.status ? `answered ${refusal.status}` : 'reported an error'}: ${said}.`;
  const aboutRequest = (kind === 'bad-request' || status === 500) && !tools.blamedIn(body);
  // A model that takes only text may refuse an image without naming it, and would refuse every later request too.
  const suspect = status === 400 || status === 422 ? 'images' : undefined;
  return {
    error: new ModelError(kind, `${reason} ${advice}`.trimEnd(), { status }),
    reason,
    retry: !later && (told === 'true' || (passing && told !== 'false')),
    wait,
    refused: aboutRequest ? (EXTRAS.find(([, pattern]) => pattern.test(said))?.[0] ?? suspect) : undefined,
  };
}

function explainLocalError(cause: LocalError, endpoint: Endpoint): Failure {
  const reason = `${cause.message.replace(/\.$/, '')}.`;
  const fail = (kind: ModelErrorKind, advice: string, retry = false): Failure => ({
    error: new ModelError(kind, `${reason} ${advice}`, { cause }),
    reason,
    retry,
  });
  if (cause.code === 'timeout') return fail('unavailable', 'To wait longer, set TOOLDOCK_MODEL_TIMEOUT (seconds).');
  if (cause.code === 'limit') return fail('bad-stream', 'To allow more, set TOOLDOCK_MODEL_MAX_BYTES.');
  const code = (cause.cause as NodeJS.ErrnoException | undefined)?.code ?? '';
  const retry = cause.outcomeUnknown || /ETIMEDOUT|EAI_AGAIN/.test(code);
  const what = isLoopback(endpoint.baseUrl.hostname) ? 'that the server is running' : 'your network, HTTPS_PROXY';
  const advice =
    endpoint.provider?.name === 'ollama'
      ? 'Start Ollama with "ollama serve", or set OLLAMA_HOST.'
      : `Check ${what}, and ${urlSetting(endpoint)}.`;
  return { ...fail('unavailable', advice, retry), hungUp: code === 'ECONNRESET' || code === 'EPIPE' };
}

export function explainFailure(error: unknown, endpoint: Endpoint, tools: FittedTools): Failure {
  if (error instanceof ModelError) return { error, retry: false };
  if (error instanceof Refusal) return explainRefusal(error, endpoint, tools);
  if (error instanceof LocalError) return explainLocalError(error, endpoint);
  const reset = (error as NodeJS.ErrnoException | undefined)?.code === 'ECONNRESET';
  if (reset || error instanceof BadReply) {
    return {
      error: new ModelError('bad-stream', `${endpoint.label} ${reset ? CUT_OFF : messageOf(error)}`),
      retry: true,
    };
  }
  const message = `The request to ${endpoint.label} failed: ${quote(messageOf(error), endpoint.key)}.`;
  return { error: new ModelError('bad-stream', message), retry: false };
}
