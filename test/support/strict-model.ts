// A model provider on loopback that answers from a script, and answers 400 wherever the real one would.
//
//   const mock = await startStrictModel((request) =>
//     request.round === 1 ? { calls: [{ name: 'query_user', arguments: { userId: '002' } }] } : request.results[0].text,
//   );
//   await runCommand(['ask', 'Who is 002?'], { env: mock.env });   // or resolveModel(mock.model, { env: mock.env })
//   expect(mock.refusals).toEqual([]);
//   await mock.close();
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { parseJson, stringifyJson } from '../../src/platform/json.js';
import { anthropic } from './strict-model/anthropic.js';
import { chat } from './strict-model/chat.js';
import { gemini } from './strict-model/gemini.js';
import { responses } from './strict-model/responses.js';
import { Refused } from './strict-model/rules.js';

export type MockProvider = 'deepseek' | 'qwen' | 'ollama' | 'compatible' | 'openai' | 'anthropic' | 'gemini';

export interface SeenMessage {
  role: 'user' | 'assistant' | 'tool';
  text: string;
  /** The base64 data of each image. */
  images: string[];
  calls: { id: string; name: string; arguments: Record<string, unknown> }[];
  callId?: string;
}

/** A request in one form, whichever API it came in. */
export interface SeenRequest {
  model: string;
  system: string;
  messages: SeenMessage[];
  tools: { name: string; description: string; schema: Record<string, unknown> }[];
  /** The text of the last question. */
  question: string;
  /** Counts from 1 since that question. */
  round: number;
  /** The results of the last round's calls. */
  results: SeenMessage[];
  body: Record<string, unknown>;
  headers: Record<string, string>;
  /** Resolves when the response has ended or the client has hung up. */
  closed: Promise<unknown>;
}

export interface ScriptedReply {
  text?: string;
  reasoning?: string;
  /** A name may leave out the server's prefix, or be the original of an alias. Text arguments are sent as they are. */
  calls?: { name: string; arguments?: Record<string, unknown> | string; id?: string }[];
  finish?: 'length' | 'refusal';
  usage?: { input: number; output: number; cached?: number };
  /** Fail with this status, and `error` as the message. */
  status?: number;
  /** With no `status`, an error inside the stream, after the text. */
  error?: string;
  headers?: Record<string, string>;
  /** Answer as the provider does when the conversation is too long. */
  overflow?: boolean;
  /** Before the finish signal: `end` the response, `reset` the connection, or `hang` until the client leaves. */
  cut?: 'end' | 'reset' | 'hang';
  /** Close the connection without any answer. */
  hangUp?: boolean;
  /** The exact response body, in the pieces to write. */
  raw?: (string | Uint8Array)[];
}

type Step = ScriptedReply | string;
/** A function of the request, or the replies in order. */
export type Script = ((request: SeenRequest) => Step | Promise<Step>) | Step[];

export interface MockOptions {
  /** Default `deepseek`. */
  provider?: MockProvider;
  /** In tokens of four characters. Longer requests overflow; Ollama reports it as its window instead. */
  contextWindow?: number;
  /** What Ollama has installed. */
  installed?: string[];
}

export const MOCK_KEY = 'sk-mock-0123456789abcdef';
export const mockProviders: MockProvider[] = [
  'deepseek',
  'qwen',
  'ollama',
  'compatible',
  'openai',
  'anthropic',
  'gemini',
];

const setups = {
  deepseek: { api: chat, prefix: 'DEEPSEEK', base: '', id: 'deepseek-flash' },
  qwen: { api: chat, prefix: 'DASHSCOPE', base: '/compatible-mode/v1', id: 'qwen3.7-plus' },
  ollama: { api: chat, base: '/v1', id: 'qwen3:8b' },
  compatible: { api: chat, base: '/v1', id: 'mock-model' },
  openai: { api: responses, prefix: 'OPENAI', base: '/v1', id: 'gpt-6.1-terra' },
  anthropic: { api: anthropic, prefix: 'ANTHROPIC', base: '/v1', id: 'claude-sonnet-5-6' },
  gemini: { api: gemini, prefix: 'GEMINI', base: '/v1beta', id: 'gemini-flash-latest' },
};

/** How to reach a mock of this provider at `origin`. Ollama's address is always set, so that nothing looks elsewhere. */
export function mockSettings(provider: MockProvider, origin: string, base = setups[provider].base) {
  const { prefix, id } = setups[provider];
  const url = origin + base;
  const env: Record<string, string> = { OLLAMA_HOST: origin };
  if (prefix) Object.assign(env, { [`${prefix}_API_KEY`]: MOCK_KEY, [`${prefix}_API_BASE_URL`]: url });
  const custom = provider === 'compatible';
  if (custom) env.TOOLDOCK_API_KEY = MOCK_KEY;
  const model = custom ? id : `${provider}/${id}`;
  const baseUrl = custom ? url : undefined;
  return {
    url,
    env,
    model,
    /** For `resolveModel(mock.model, mock.options)`. */
    options: { env, baseUrl },
    /** For the command line. */
    args: ['--model', model, ...(custom ? ['--base-url', url] : [])],
  };
}

function offeredName(name, tools) {
  const original = (tool) => /^\[(.*?)\]/.exec(tool.description)?.[1] ?? tool.name;
  const qualified = (full) => full.endsWith(name) && /(__|[./:])$/.test(full.slice(0, -name.length));
  const found = tools.find((tool) => original(tool) === name) ?? tools.find((tool) => qualified(original(tool)));
  return found?.name ?? name;
}

function placeInConversation(messages) {
  // A user message of images straight after results belongs to those results.
  const spoken = messages.filter(
    (message, at) => !(message.role === 'user' && message.images.length > 0 && messages[at - 1]?.role === 'tool'),
  );
  const turn = spoken.slice(spoken.findLastIndex((message) => message.role === 'user'));
  return {
    question: turn[0]?.text ?? '',
    round: turn.filter((message) => message.role === 'assistant').length + 1,
    results: turn.slice(turn.findLastIndex((message) => message.role !== 'tool') + 1),
  };
}

export async function startStrictModel(script: Script, options: MockOptions = {}) {
  const { provider = 'deepseek', contextWindow, installed = provider === 'ollama' ? ['qwen3:8b'] : [] } = options;
  const { api, base } = setups[provider];
  /** The requests that kept the rules. */
  const requests: SeenRequest[] = [];
  /** Why each of the others was refused. */
  const refusals: string[] = [];
  /** What the provider has handed out and expects back. */
  const issued = new Map();
  let callCount = 0;

  function accept(incoming, text, closed) {
    if (!api.path.test(incoming.url.slice(base.length)) || !incoming.url.startsWith(base)) {
      throw new Refused(`No route for ${incoming.url}`, 404);
    }
    const key = api.key(incoming.headers);
    if (provider !== 'ollama' && key !== MOCK_KEY) throw new Refused(`Incorrect API key provided: ${key}`, 401);
    if (/(?<!\\)(\\\\)*\\ud[89a-f]/i.test(text))
      throw new Refused('The request body is not valid JSON: lone surrogate');
    const body = parseJson(text);
    const seen = api.read(body, { provider, issued, headers: incoming.headers, url: incoming.url });
    return { ...seen, ...placeInConversation(seen.messages), body, headers: incoming.headers, closed };
  }

  async function replyTo(request, tokens) {
    if (provider !== 'ollama' && tokens > (contextWindow ?? Infinity)) return { overflow: true };
    const step = Array.isArray(script)
      ? script[requests.push(request) - 1]
      : requests.push(request) && (await script(request));
    if (step === undefined) throw new Refused('The script has no reply for this request');
    const reply = typeof step === 'string' ? { text: step } : step;
    const calls = (reply.calls ?? []).map((call) => ({
      id: call.id ?? `call_${++callCount}_${Math.random().toString(36).slice(2, 10)}`,
      name: offeredName(call.name, request.tools),
      arguments: typeof call.arguments === 'string' ? call.arguments : stringifyJson(call.arguments ?? {}),
    }));
    return { usage: { input: tokens, output: 10 }, ...reply, calls };
  }

  async function serve(incoming, response) {
    const sendJson = (status, body, headers?) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    if (/^\/api\/(tags|ps)$/.test(incoming.url)) {
      return sendJson(200, { models: installed.map((name) => ({ name, context_length: contextWindow ?? 131_072 })) });
    }
    const closed = new Promise((resolve) => response.on('close', resolve));
    const text = await readText(incoming);
    let request;
    let reply;
    try {
      request = accept(incoming, text, closed);
      reply = await replyTo(request, Math.ceil(text.length / 4));
    } catch (error) {
      refusals.push(error.message);
      return sendJson(error.status ?? 400, api.error(error.message, error.status ?? 400));
    }
    if (reply.hangUp) return response.destroy();
    if (reply.overflow) return sendJson(400, api.error(api.overflow(provider, contextWindow ?? 131_072), 400));
    if (reply.status && !reply.raw) {
      // No wait unless the script asks for one, so that tests of retries are quick.
      const headers = reply.headers ?? { 'retry-after-ms': '0' };
      return sendJson(reply.status, api.error(reply.error ?? 'Scripted failure', reply.status), headers);
    }

    response.writeHead(reply.status ?? 200, { 'content-type': 'text/event-stream', ...reply.headers }).flushHeaders();
    const { events, ending, failure } = reply.raw
      ? { events: reply.raw, ending: [] }
      : api.write(reply, request, { provider, issued });
    const last = reply.error ? [failure] : reply.cut ? [] : ending;
    for (const piece of [...events, ...last]) await new Promise((resolve) => response.write(piece, resolve));
    if (reply.cut === 'reset') response.destroy();
    else if (reply.cut !== 'hang') response.end();
  }

  const server = createServer((incoming, response) => serve(incoming, response).catch(() => response.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = async () => {
    server.close();
    server.closeAllConnections();
  };
  const settings = mockSettings(provider, `http://127.0.0.1:${server.address().port}`);
  return { ...settings, requests, refusals, close, [Symbol.asyncDispose]: close };
}
