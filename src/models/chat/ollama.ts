// What Ollama's own API tells that its Chat Completions endpoint does not.
import { httpRequest, readBody } from '../../platform/http.js';
import { isObject, type JsonObject, stringifyJson } from '../../platform/json.js';
import { ModelError } from '../errors.js';
import type { Message } from '../types.js';
import type { Attempt, Endpoint } from '../wire.js';

const PROBE_TIMEOUT = 2000;
const MAX_LIST_BYTES = 4 * 1024 * 1024;
const RAISE_WINDOW = 'Restart Ollama with a larger OLLAMA_CONTEXT_LENGTH, such as 32768';

/** The installed (`tags`) or loaded (`ps`) models, or undefined if no Ollama answers. */
async function listModels(baseUrl: URL, list: 'tags' | 'ps'): Promise<JsonObject[] | undefined> {
  try {
    const url = new URL(`${baseUrl.pathname.replace(/\/$/, '')}/api/${list}`, baseUrl);
    const response = await httpRequest(url, { signal: AbortSignal.timeout(PROBE_TIMEOUT) });
    return JSON.parse(String(await readBody(response, MAX_LIST_BYTES))).models.filter(isObject);
  } catch {
    return undefined;
  }
}

/** The installed chat models, those likeliest to call tools first. Undefined if no Ollama answers. */
export async function installedModels(baseUrl: URL): Promise<string[] | undefined> {
  const rank = ({ name, capabilities }: JsonObject): number => {
    if (Array.isArray(capabilities)) return capabilities.includes('tools') ? 2 : 0;
    return /qwen|llama-?(3\.[1-9]|4)|mistral|gpt-oss/i.test(String(name)) ? 1 : 0;
  };
  return (await listModels(baseUrl, 'tags'))
    ?.filter((model) => !/embed|bert|bge-/i.test(JSON.stringify([model.name, model.details, model.capabilities])))
    .sort((one, other) => rank(other) - rank(one))
    .map((model) => String(model.name));
}

/** Errs on the low side: five ASCII characters or two Chinese ones to a token. */
const leastTokens = (text: string): number => (text.length + (Buffer.byteLength(text) - text.length) * 0.75) / 5;

function textIn(message: Message): string {
  if (message.role === 'assistant')
    return message.text + stringifyJson(message.toolCalls.map((call) => call.arguments));
  return message.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

/** Ollama drops the start of a conversation that does not fit, and says nothing. This notices. */
export class OllamaWindow {
  tokens: number | undefined;
  readonly #endpoint: Endpoint;
  readonly #sizes = new WeakMap<object, number>();

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  #size(owner: object, text: () => string): number {
    const size = this.#sizes.get(owner) ?? leastTokens(text());
    this.#sizes.set(owner, size);
    return size;
  }

  /** Call it once Ollama has begun to answer: only a loaded model tells its window. */
  async check({ request, tools, emit }: Attempt): Promise<void> {
    const { baseUrl, model } = this.#endpoint;
    let needed = leastTokens(request.system ?? '');
    needed += this.#size(tools, () => stringifyJson(tools.offered.map((tool) => [tool.description, tool.schema])));
    for (const message of request.messages) needed += this.#size(message, () => textIn(message));

    // The estimate is low, so a conversation past three quarters of the window may not fit.
    const isTight = (window: number): boolean => needed > window * 0.75;
    if (this.tokens === undefined || isTight(this.tokens)) {
      const loaded = (await listModels(baseUrl, 'ps'))?.find(
        ({ name }) => name === model || name === `${model}:latest`,
      );
      this.tokens = Number(loaded?.context_length) || undefined;
    }
    if (this.tokens && needed > this.tokens) {
      const message = `Ollama gives ${model} ${this.tokens} tokens and would drop part of this conversation, which needs at least ${Math.ceil(needed)}. ${RAISE_WINDOW}, or use fewer tools.`;
      throw new ModelError('overflow', message);
    }
    if (!isTight(this.tokens ?? 4096)) return;
    const window = this.tokens ?? 'by default 4096';
    const message = `This conversation may not fit Ollama's window (${window} tokens), and Ollama then drops its start. ${RAISE_WINDOW}.`;
    emit({ type: 'warning', message });
  }
}
