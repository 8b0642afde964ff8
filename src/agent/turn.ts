// One question: model requests and their calls, round after round, until there is an answer.
import type { Hub } from '../hub/hub.js';
import { estimateTokens } from '../hub/text-size.js';
import { ModelError } from '../models/errors.js';
import type { Message, Model, Usage } from '../models/types.js';
import { unlessAborted } from '../platform/abort.js';
import { messageOf } from '../platform/errors.js';
import type { Approvals } from './approvals.js';
import { Briefing } from './briefing.js';
import { Calls } from './calls.js';
import { type ContextWindow, isOverflow } from './context-window.js';
import type { Conversation } from './conversation.js';
import type { AgentEvent, AgentResult } from './events.js';
import { endsUnanswered, isEmpty, storable, UNANSWERED, userMessage } from './messages.js';
import { observed, type Reply, streamReply } from './model-request.js';
import type { AgentOptions, Limits } from './options.js';
import type { TypedAnswer } from './own-tools.js';
import { Repeats } from './repeats.js';
import type { AgentTool } from './tool.js';
import { Toolset } from './toolset.js';

/** How often a model that answers in prose is reminded of the typed answer. */
const MAX_REMINDERS = 2;
/** For models of unknown window that tool definitions alone have overflowed. */
const learntToolBudgets = new WeakMap<Model, number>();

export interface TurnSetting {
  hub: Hub;
  options: AgentOptions;
  limits: Limits;
  functions: AgentTool[];
  approvals: Approvals;
  conversation: Conversation;
  window: ContextWindow;
  typedAnswer?: TypedAnswer;
  signal: AbortSignal;
  /** Asked each round, since the model can change at any time. */
  model(): Promise<Model>;
  /** Warnings that this agent has given, and need not give again. */
  warned: Set<string>;
}

/** All of a request but its messages. */
interface Prefix {
  model: Model;
  /** Some models learn theirs only from a first answer. */
  contextWindow?: number;
  toolset: Toolset;
  system?: string;
  /** Counted only for a model whose window is known. */
  tokens: number;
  canPage: boolean;
}

type Events<Result = void> = AsyncGenerator<AgentEvent, Result>;

export class Turn {
  readonly #setting: TurnSetting;
  readonly #briefing: Briefing;
  readonly #repeats = new Repeats();
  readonly #usage: Usage = { inputTokens: 0, outputTokens: 0 };
  readonly #warnings: string[] = [];
  #prefix: Prefix | undefined;
  #serversChanged = false;
  #summariesFail = false;
  #reminders = 0;

  constructor(setting: TurnSetting) {
    this.#setting = setting;
    this.#briefing = new Briefing(setting.hub, setting.options, setting.limits, this.#warnOnce);
  }

  async *run(input: Message[]): Events {
    const { hub, conversation, signal, typedAnswer } = this.#setting;
    const stopListening = hub.on(({ type }) => {
      if (type === 'lists' || type === 'status') this.#serversChanged = true;
    });
    try {
      // First, so that a question that cannot be asked at all is not recorded.
      const { toolset } = await unlessAborted(this.#currentPrefix(), signal);
      signal.throwIfAborted();
      if (endsUnanswered(conversation.messages, toolset.answerName)) conversation.add({ message: UNANSWERED });
      for (const message of input) conversation.add({ message });
      for (let round = 1; ; round++) {
        const { reply, prefix } = yield* this.#request(round);
        const stopped = yield* this.#act(reply, prefix, round);
        yield* this.#pendingWarnings();
        if (!stopped) continue;
        const result: AgentResult = { text: reply.message.text, stopped, rounds: round, usage: this.#usage };
        if (typedAnswer?.answer) result.output = typedAnswer.answer.value;
        yield { type: 'done', result };
        return;
      }
    } finally {
      stopListening();
    }
  }

  readonly #warnOnce = (message: string): void => {
    const { warned } = this.#setting;
    if (!warned.has(message)) this.#warnings.push(message);
    warned.add(message);
  };

  *#pendingWarnings(): Generator<AgentEvent> {
    for (const message of [...this.#warnings.splice(0), ...this.#setting.conversation.warnings.splice(0)]) {
      yield { type: 'warning', message };
    }
  }

  readonly #count = ({ usage }: Reply): void => {
    if (!usage) return;
    this.#usage.inputTokens += usage.inputTokens;
    this.#usage.outputTokens += usage.outputTokens;
    if (usage.cachedTokens) this.#usage.cachedTokens = (this.#usage.cachedTokens ?? 0) + usage.cachedTokens;
  };

  async #currentPrefix(): Promise<Prefix> {
    const { hub, options, limits, conversation, signal } = this.#setting;
    const { history } = conversation;
    const model = await this.#setting.model();
    const canPage = history.wholeResults.size > 0;
    const { contextWindow } = model;
    const known = this.#serversChanged ? undefined : this.#prefix;
    if (known?.model === model && known.contextWindow === contextWindow && known.canPage === canPage) return known;

    this.#serversChanged = false;
    const maxToolTokens = Math.min(limits.maxToolTokens, learntToolBudgets.get(model) ?? Number.POSITIVE_INFINITY);
    const toolset = new Toolset({
      ...this.#setting,
      limits: { ...limits, maxToolTokens },
      history,
      contextWindow,
      notesOn: this.#briefing.notesOn,
    });
    const system = await this.#briefing.system(toolset, contextWindow, signal);
    // Whoever brings a hub hears of its servers from the hub.
    for (const { name, state, listed, error } of options.hub ? [] : hub.status()) {
      if (state === 'failed') this.#warnOnce(error ?? `${name} failed.`);
      else if (!listed) this.#warnOnce(`${name} is still starting. Its tools will be added when it is ready.`);
    }
    const tokens = contextWindow ? toolset.tokens + estimateTokens(system ?? '') : 0;
    this.#prefix = { model, contextWindow, toolset, system, tokens, canPage };
    return this.#prefix;
  }

  async *#request(round: number): Events<{ reply: Reply; prefix: Prefix }> {
    const { options, window, signal } = this.#setting;
    signal.throwIfAborted();
    let prefix = await unlessAborted(this.#currentPrefix(), signal);
    yield* this.#pendingWarnings();
    yield* this.#makeRoom(prefix);

    yield { type: 'round', round };
    for (let attempt = 1; ; attempt++) {
      const { temperature, onModel } = options;
      const { model, contextWindow, toolset, system, tokens } = prefix;
      const request = { system, messages: window.messages(), tools: toolset.definitions, temperature, signal };
      try {
        const reply = yield* streamReply(observed(model, 'answer', onModel), request);
        this.#count(reply);
        if (contextWindow && reply.usage) window.calibrate(reply.usage, tokens);
        return { reply, prefix };
      } catch (error) {
        if (!isOverflow(error)) throw error;
        const cut = window.cutAfterOverflow();
        if (cut === undefined) {
          if (toolset.searching || toolset.tokens < window.estimate()) throw error;
          // Nothing is left to summarise, and the tools are the larger part: search them from now on.
          learntToolBudgets.set(model, toolset.tokens / 2);
          this.#prefix = undefined;
          prefix = await unlessAborted(this.#currentPrefix(), signal);
          if (!prefix.toolset.searching) throw error;
        }
        yield { type: 'retry', attempt, delay: 0, reason: "The request does not fit the model's context." };
        if (cut !== undefined) yield* this.#summarise(model, cut);
      }
    }
  }

  /** The request may well fit as it is, so a summary that fails here does not end the turn. */
  async *#makeRoom({ model, contextWindow, tokens }: Prefix): Events {
    if (!contextWindow || this.#summariesFail) return;
    const cut = this.#setting.window.cutIfFull(contextWindow, tokens);
    try {
      if (cut !== undefined) yield* this.#summarise(model, cut);
    } catch (error) {
      this.#setting.signal.throwIfAborted();
      this.#summariesFail = true;
      yield { type: 'warning', message: `Older messages could not be summarised: ${messageOf(error)}` };
    }
  }

  async *#summarise(model: Model, cut: number): Events {
    const { options, conversation, window, signal } = this.#setting;
    const summary = await window.summarise(observed(model, 'summary', options.onModel), cut, signal, this.#count);
    signal.throwIfAborted();
    conversation.add({ summary });
    yield { type: 'summarised', messages: cut };
  }

  /** Records the reply and runs its calls. Returns why the turn ends, if it does. */
  async *#act(reply: Reply, { model, toolset }: Prefix, round: number): Events<AgentResult['stopped'] | undefined> {
    const { conversation, limits, typedAnswer, signal } = this.#setting;
    signal.throwIfAborted();
    const message = storable(reply.message, conversation.history.callIds);
    if (!isEmpty(message)) conversation.add({ message });
    const { toolCalls } = message;
    const calls =
      toolCalls.length > 0 &&
      new Calls(toolCalls, { ...this.#setting, toolset, repeats: this.#repeats, contextWindow: model.contextWindow });
    yield { type: 'response', calls: toolCalls.length, usage: reply.usage };

    if (calls) {
      yield* calls.run();
      signal.throwIfAborted();
      if (typedAnswer?.answer) return 'stop';
      if (this.#repeats.endRound() >= limits.maxRepeats) {
        this.#warnings.push(
          `Stopped: the model kept repeating calls with the same results, ${limits.maxRepeats} rounds in a row (setting: maxRepeats).`,
        );
        return 'repeating';
      }
    } else if (reply.reason === 'length' || reply.reason === 'refusal') {
      const cutOff = "The answer was cut off at the model's length limit.";
      this.#warnings.push(reply.reason === 'length' ? cutOff : 'The model refused to answer.');
      return reply.reason;
    } else if (!typedAnswer) {
      if (isEmpty(message)) this.#warnings.push('The model gave an empty answer.');
      return 'stop';
    } else if (round < limits.maxRounds) {
      if (++this.#reminders > MAX_REMINDERS) {
        throw new ModelError('bad-stream', `${model.id} would not give its answer in the form that was asked for.`);
      }
      signal.throwIfAborted();
      conversation.add({ message: userMessage(`Now give that answer by calling ${toolset.answerName}.`) });
    }
    if (round < limits.maxRounds) return undefined;
    this.#warnings.push(`Stopped at the limit of ${limits.maxRounds} rounds, with no answer yet (setting: maxRounds).`);
    return 'max-rounds';
  }
}
