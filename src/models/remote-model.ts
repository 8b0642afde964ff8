import { setTimeout as sleep } from 'node:timers/promises';
import { hasCallAsText, readCalls } from './calls.js';
import { ChatWire } from './chat/wire.js';
import { isImage } from './content.js';
import { ModelError } from './errors.js';
import { explainFailure } from './failures.js';
import { FittedTools } from './tools/fitted-tools.js';
import type { AssistantMessage, Model, ModelEvent, ModelRequest, ModelTool } from './types.js';
import { BadReply, type Endpoint, type Extra, type Progress, type Reply, type Wire } from './wire.js';

const FIRST_BACKOFF = 500;
const MAX_BACKOFF = 8000;

const backoff = (attempt: number): number =>
  Math.round(Math.min(FIRST_BACKOFF * 2 ** (attempt - 1), MAX_BACKOFF) * (1 - Math.random() / 4));

function uses(request: ModelRequest, extra: Extra): boolean {
  if (extra === 'temperature') return request.temperature !== undefined;
  if (extra === 'max_tokens') return request.maxTokens !== undefined;
  return (
    extra !== 'images' || request.messages.some((message) => 'content' in message && message.content.some(isImage))
  );
}

/** A model behind an HTTP API. What is the same for all APIs is here: fitting tools, retries and checking calls. */
class RemoteModel implements Model {
  readonly id: string;
  readonly #endpoint: Endpoint;
  readonly #wire: Wire;
  readonly #fitted = new WeakMap<readonly ModelTool[], FittedTools>();
  readonly #warned = new Set<string>();
  #without: ReadonlySet<Extra>;

  constructor(endpoint: Endpoint, wire: Wire) {
    this.id = endpoint.id;
    this.#endpoint = endpoint;
    this.#wire = wire;
    this.#without = new Set(endpoint.quirks.textOnlyModels?.test(endpoint.model) ? ['images'] : []);
  }

  get contextWindow(): number | undefined {
    const { quirks, model } = this.#endpoint;
    return this.#wire.contextWindow ?? quirks.contextWindows?.find(([pattern]) => pattern.test(model))?.[1];
  }

  async *stream(request: ModelRequest): AsyncGenerator<ModelEvent> {
    const { signal } = request;
    const { quirks, label, retries } = this.#endpoint;
    const tools = this.#fitted.get(request.tools) ?? new FittedTools(request.tools, quirks.tools, label);
    this.#fitted.set(request.tools, tools);
    for (const message of tools.warnings) if (this.#isNews(message)) yield { type: 'warning', message };

    let without = this.#without;
    let reconnected = false;
    for (let attempt = 1; ; ) {
      signal?.throwIfAborted();
      let finish: ModelEvent;
      try {
        finish = this.#finish(yield* this.#attempt(request, tools, without), tools, request);
      } catch (cause) {
        signal?.throwIfAborted();
        const { error, reason, retry, wait, refused, hungUp } = explainFailure(cause, this.#endpoint, tools);
        if (refused && !without.has(refused) && uses(request, refused)) {
          without = new Set([...without, refused]);
          continue;
        }
        // llama.cpp closes each connection that it has streamed on, which is no failure worth a wait or a word.
        if (hungUp && !reconnected) {
          reconnected = true;
          continue;
        }
        if (!retry) throw error;
        if (attempt > retries) {
          const message = `${error.message} Gave up after ${attempt} attempt${attempt > 1 ? 's' : ''} (setting: TOOLDOCK_MODEL_RETRIES).`;
          throw new ModelError(error.kind, message, { status: error.status });
        }
        const delay = wait ?? backoff(attempt);
        yield { type: 'retry', attempt: attempt++, delay, reason: reason ?? error.message };
        await sleep(delay, undefined, { signal }).catch(() => signal?.throwIfAborted());
        continue;
      }
      yield* this.#learn(without);
      yield finish;
      return;
    }
  }

  async *#attempt(
    request: ModelRequest,
    tools: FittedTools,
    without: ReadonlySet<Extra>,
  ): AsyncGenerator<Progress, Reply> {
    const queue: Progress[] = [];
    let wake: (() => void) | undefined;
    let drop: (() => void) | undefined;
    let ended = false;
    const reply = this.#wire.send({
      request,
      tools,
      without,
      emit: (event) => {
        if (event.type !== 'warning' || this.#isNews(event.message)) queue.push(event);
        wake?.();
      },
      onStart: (abort) => {
        drop = abort;
      },
    });
    const end = (): void => {
      ended = true;
      wake?.();
    };
    reply.then(end, end);
    try {
      while (queue.length > 0 || !ended) {
        if (queue.length === 0) {
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
        }
        for (const event of queue.splice(0)) {
          request.signal?.throwIfAborted();
          yield event;
        }
      }
      return await reply;
    } finally {
      // The reader left early, and should not pay for the rest of the answer.
      if (!ended) drop?.();
    }
  }

  #isNews(warning: string): boolean {
    return !this.#warned.has(warning) && Boolean(this.#warned.add(warning));
  }

  /** Remembers what had to be left out for a request to pass. */
  #learn(without: ReadonlySet<Extra>): ModelEvent[] {
    const lost = [...without].filter((extra) => !this.#without.has(extra));
    this.#without = without;
    return lost
      .filter((extra) => extra === 'images' || extra === 'temperature')
      .map((extra) => ({ type: 'warning', message: `${this.id} refused the ${extra}, so it was asked without.` }));
  }

  #finish(reply: Reply, tools: FittedTools, request: ModelRequest): ModelEvent {
    request.signal?.throwIfAborted();
    const { text, reasoning, replay, ending, usage } = reply;
    if (reply.calls.some((call) => !call.name)) throw new BadReply('sent a tool call that names no tool.');
    const toolCalls = readCalls(reply, tools, request.messages);
    if (toolCalls.length === 0 && ending === 'stop' && hasCallAsText(text, tools)) {
      throw new BadReply(
        'wrote a tool call as chat text, so no tool ran. Choose a model that calls tools, or turn tool calling on in its server.',
      );
    }
    const message: AssistantMessage = { role: 'assistant', text, toolCalls };
    if (reasoning) message.reasoning = reasoning;
    if (replay !== undefined && ending !== 'refusal') message.replay = { model: this.id, data: replay };
    return { type: 'finish', message, reason: toolCalls.length > 0 ? 'tool-calls' : ending, usage };
  }
}

export async function openModel(endpoint: Endpoint): Promise<Model> {
  const { api } = endpoint.quirks;
  const wire =
    api === 'chat' ? new ChatWire(endpoint) : await (await import('./bridge/wire.js')).openBridge(api, endpoint);
  return new RemoteModel(endpoint, wire);
}
