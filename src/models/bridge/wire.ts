// OpenAI's Responses, Anthropic and Gemini, through the AI SDK's provider packages.
import { LocalError } from '../../platform/errors.js';
import { httpFetch, shownUrl } from '../../platform/http.js';
import { isObject, stringifyJson } from '../../platform/json.js';
import { ChatWire } from '../chat/wire.js';
import { sendableJson } from '../content.js';
import { ModelError } from '../errors.js';
import type { BridgedApi } from '../providers.js';
import type { FittedTools } from '../tools/fitted-tools.js';
import { type Attempt, BadReply, type Endpoint, NOT_JSON, Refusal, type Reply, tooLarge, type Wire } from '../wire.js';
import { hideIntegers, restoreIntegers } from './big-integers.js';
import { toPrompt } from './prompt.js';
import { PartReader } from './reader.js';
import { type CreateModel, type SdkRequest, vendors } from './vendors.js';

/** What the SDK was given or told, from under the errors that it wraps around it. */
function unwrap(error: unknown): unknown {
  for (let inner = error; inner instanceof Error; inner = inner.cause) {
    const ours = [Refusal, BadReply, LocalError, ModelError].some((kind) => inner instanceof kind);
    if (ours || (inner as NodeJS.ErrnoException).code === 'ECONNRESET') return inner;
  }
  if (!isObject(error)) return error;
  if (/JSONParseError|TypeValidationError/.test(String(error.name))) return new BadReply(NOT_JSON);
  if (typeof error.responseBody === 'string') return new Refusal(error.responseBody);
  const reported = !(error instanceof Error) || 'type' in error;
  return reported ? new Refusal(stringifyJson({ ...error, message: error.message })) : error;
}

/** The SDK would turn schemas into an OpenAPI subset, which loses constraints and throws on mixed enums. */
function withGeminiTools(body: string, { offered }: FittedTools): string {
  const functionDeclarations = offered.map(({ alias, description, schema }) => ({
    name: alias,
    description: description || alias,
    parametersJsonSchema: schema,
  }));
  return offered.length === 0 ? body : `${body.slice(0, -1)},"tools":${stringifyJson([{ functionDeclarations }])}}`;
}

function sdkTools({ offered }: FittedTools, api: BridgedApi): SdkRequest['tools'] {
  if (api === 'gemini') return undefined;
  return offered.map(({ alias, description, schema }) => ({
    type: 'function',
    name: alias,
    description,
    inputSchema: hideIntegers(schema, true),
    // Left to itself, OpenAI fills optional arguments with empty strings.
    strict: api === 'responses' ? false : undefined,
  }));
}

class BridgeWire implements Wire {
  readonly #api: BridgedApi;
  readonly #endpoint: Endpoint;
  readonly #createModel: CreateModel;
  readonly #tools = new WeakMap<FittedTools, SdkRequest['tools']>();

  constructor(api: BridgedApi, endpoint: Endpoint, createModel: CreateModel) {
    this.#api = api;
    this.#endpoint = endpoint;
    this.#createModel = createModel;
  }

  async #fetch(input: string | URL | Request, init: RequestInit | undefined, tools: FittedTools): Promise<Response> {
    const { idleTimeout, maxResponseBytes, baseUrl } = this.#endpoint;
    const url = new URL(String(input));
    for (const [name, value] of baseUrl.searchParams) url.searchParams.set(name, value);
    const written = restoreIntegers(String(init?.body));
    const body = sendableJson(this.#api === 'gemini' ? withGeminiTools(written, tools) : written);
    const received = await httpFetch(url, { ...init, body }, { idleTimeout });
    let size = 0;
    const limit = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        size += chunk.length;
        if (size > maxResponseBytes) throw tooLarge(maxResponseBytes);
        controller.enqueue(chunk);
      },
    });
    const response = new Response(received.body?.pipeThrough(limit), received);
    if (!response.ok) throw new Refusal(await response.text(), response.status, Object.fromEntries(response.headers));
    if (!/html|json/.test(response.headers.get('content-type') ?? '')) return response;
    const text = await response.text();
    if (/"error"\s*:\s*[{"]/.test(text)) throw new Refusal(text);
    throw new ModelError('bad-stream', `${shownUrl(url)} did not answer with an event stream. Check the base URL.`);
  }

  async send(attempt: Attempt): Promise<Reply> {
    const { request, tools, without, emit, onStart } = attempt;
    const { key, baseUrl, model } = this.#endpoint;
    const vendor = vendors[this.#api];
    const drop = new AbortController();
    onStart(() => drop.abort());
    if (!this.#tools.has(tools)) this.#tools.set(tools, sdkTools(tools, this.#api));
    const reader = new PartReader(this.#api, emit);
    const baseURL = shownUrl(baseUrl).replace(/\/$/, '');
    try {
      const sdk = this.#createModel(
        { apiKey: key, baseURL, fetch: (url, init) => this.#fetch(url, init, tools) },
        model,
      );
      const { stream } = await sdk.doStream({
        prompt: toPrompt(attempt, this.#endpoint, vendor),
        tools: this.#tools.get(tools),
        temperature: without.has('temperature') ? undefined : request.temperature,
        maxOutputTokens: request.maxTokens,
        providerOptions: { [vendor.namespace]: vendor.options(model, !without.has('thinking')) },
        abortSignal: request.signal ? AbortSignal.any([request.signal, drop.signal]) : drop.signal,
      });
      for await (const part of stream) reader.add(part);
    } catch (error) {
      drop.abort();
      throw unwrap(error);
    }
    return reader.end();
  }
}

/** `OPENAI_BASE_URL` often points at a service that speaks only Chat Completions. */
function withChatFallback(responses: Wire, endpoint: Endpoint): Wire {
  const chat = new ChatWire(endpoint);
  let chosen = responses;
  return {
    async send(attempt) {
      const tried = chosen;
      try {
        return await tried.send(attempt);
      } catch (error) {
        if (tried === chat || !(error instanceof Refusal) || ![404, 405, 501].includes(error.status ?? 0)) throw error;
        const reply = await chat.send(attempt);
        chosen = chat;
        return reply;
      }
    },
  };
}

export async function openBridge(api: BridgedApi, endpoint: Endpoint): Promise<Wire> {
  const wire = new BridgeWire(api, endpoint, await vendors[api].load());
  const elsewhere = endpoint.baseUrl.href !== endpoint.provider?.defaultBaseUrl;
  return api === 'responses' && elsewhere ? withChatFallback(wire, endpoint) : wire;
}
