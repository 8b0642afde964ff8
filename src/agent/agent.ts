import { setMaxListeners } from 'node:events';
import type { InputHandlers } from '../client/options.js';
import { Hub } from '../hub/hub.js';
import { resolveModel } from '../models/index.js';
import type { Model } from '../models/types.js';
import { unlessAborted } from '../platform/abort.js';
import { UsageError } from '../platform/errors.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { Infer, Schema } from '../schema/index.js';
import { Approvals } from './approvals.js';
import { ContextWindow } from './context-window.js';
import { Conversation } from './conversation.js';
import type { AgentEvent, AgentResult } from './events.js';
import { functionTool } from './function-tools.js';
import { type Input, toMessages } from './messages.js';
import { observed } from './model-request.js';
import { type AgentOptions, type Limits, limitsOf, type TurnOptions } from './options.js';
import { TypedAnswer } from './own-tools.js';
import { sampleWith } from './sampling.js';
import type { AgentTool } from './tool.js';
import { Turn } from './turn.js';

/** By conversation, since two agents may share one. `turn` aborts when the question under way is over. */
const inUse = new WeakMap<Conversation, { window: ContextWindow; turn: AbortSignal }>();

const TURN_OVER = new DOMException('The question was cancelled', 'AbortError');

/** A model that answers by calling tools. */
export class Agent {
  readonly hub: Hub;
  /** Assign a model or its name at any time: it takes over with the next request. */
  model: Model | string | undefined;
  /** Assign another to switch; a question under way stays in the one where it began. */
  conversation: Conversation;
  readonly #options: AgentOptions;
  readonly #limits: Limits;
  readonly #functions: AgentTool[];
  readonly #approvals: Approvals;
  readonly #warned = new Set<string>();
  readonly #turns = new Set<AbortController>();
  /** Models that the agent made from a name, and so must close. */
  readonly #made = new Map<string | undefined, Promise<Model>>();
  #closed = false;

  constructor(options: AgentOptions = {}) {
    if (options.hub && options.servers) throw new UsageError('Give an agent "servers" or "hub", not both.');
    this.#options = options;
    this.#limits = limitsOf(options);
    this.#functions = Object.entries(options.tools ?? {}).map(([name, tool]) => functionTool(name, tool));
    this.#approvals = new Approvals(options);
    this.model = options.model;
    this.conversation = options.conversation ?? new Conversation();
    this.hub = options.hub ?? new Hub(options.servers ?? {});
    const handlers = Object.entries(this.#handlers()).filter(([, handler]) => handler !== undefined);
    if (handlers.length > 0) this.hub.handlers = { ...this.hub.handlers, ...Object.fromEntries(handlers) };
  }

  /**
   * Asks a question and yields what happens, ending with `done`. An abort throws the signal's reason; leaving the loop
   * early cancels the same way. However it ends, the conversation can go on.
   */
  async *stream<const S extends Schema = Schema>(
    input: Input,
    { signal: given, output }: TurnOptions<S> = {},
  ): AsyncGenerator<AgentEvent<Infer<S>>, void> {
    const { conversation, hub } = this;
    if (this.#closed) throw new UsageError('The agent is closed.');
    given?.throwIfAborted();
    const earlier = inUse.get(conversation);
    if (earlier && !earlier.turn.aborted) {
      throw new UsageError(
        'The conversation is busy with another question. For questions in parallel, use an agent each, on one hub.',
      );
    }
    const messages = toMessages(input, conversation.messages.length === 0);
    const typedAnswer = output && new TypedAnswer(output);

    const controller = new AbortController();
    const { signal } = controller;
    const window = earlier?.window ?? new ContextWindow(conversation.history);
    const abort = (): void => controller.abort(given?.reason);
    setMaxListeners(0, signal);
    given?.addEventListener('abort', abort);
    inUse.set(conversation, { window, turn: signal });
    this.#turns.add(controller);
    try {
      await unlessAborted(Promise.all([this.#resolveModel(), hub.ready({ signal })]), signal);
      const turn = new Turn({
        hub,
        conversation,
        window,
        typedAnswer,
        signal,
        options: this.#options,
        limits: this.#limits,
        functions: this.#functions,
        approvals: this.#approvals,
        warned: this.#warned,
        model: () => this.#resolveModel(),
      });
      yield* turn.run(messages) as AsyncGenerator<AgentEvent<Infer<S>>, void>;
    } finally {
      given?.removeEventListener('abort', abort);
      this.#turns.delete(controller);
      controller.abort(TURN_OVER);
    }
  }

  /** Like `stream`, for the result alone. */
  async ask<const S extends Schema = Schema>(input: Input, options?: TurnOptions<S>): Promise<AgentResult<Infer<S>>> {
    for await (const event of this.stream(input, options)) if (event.type === 'done') return event.result;
    throw new Error('The question ended with no result.');
  }

  /** Cancels any question under way, and closes the conversation's file and what the agent itself started. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const turn of this.#turns) turn.abort(TURN_OVER);
    const models = [...this.#made.values()].map((made) =>
      made.then(
        (model) => model.close?.(),
        () => {},
      ),
    );
    this.#made.clear();
    await Promise.all([...models, this.conversation.close(), this.#options.hub ? undefined : this.hub.close()]);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #resolveModel(): Promise<Model> {
    const name = this.model;
    if (typeof name === 'object') return name;
    const made = this.#made.get(name) ?? resolveModel(name);
    this.#made.set(name, made);
    return made.catch((error) => {
      this.#made.delete(name);
      throw error;
    });
  }

  #handlers(): InputHandlers {
    const { onElicit, onSample, roots, approveSampling, onModel } = this.#options;
    if (onSample || !approveSampling) return { onElicit, onSample, roots };
    return {
      onElicit,
      roots,
      onSample: async (request, context) => {
        if ((await approveSampling(request, context)) !== true) {
          throw new McpError(ErrorCode.InvalidRequest, 'The user declined the sampling request.');
        }
        return sampleWith(observed(await this.#resolveModel(), 'sampling', onModel), request, context.signal);
      },
    };
  }
}
