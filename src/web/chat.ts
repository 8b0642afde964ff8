// The Chat view: the agent and saved conversations of the terminal. A turn outlives the page that began it.
import { Agent } from '../agent/agent.js';
import { Conversation } from '../agent/conversation.js';
import type { Approval, ApprovalRequest, ModelExchange } from '../agent/events.js';
import type { AgentLimits, AgentOptions } from '../agent/options.js';
import type { InputContext } from '../client/options.js';
import type { Hub } from '../hub/hub.js';
import type { Secrets } from '../inspect/secrets.js';
import { messageOf, UsageError } from '../platform/errors.js';
import type { CreateMessageRequestParams } from '../protocol/types.js';
import type { Board } from './board.js';
import type { ModelChoice } from './model-choice.js';
import type { Questions } from './questions.js';
import { maskCall, Transcript } from './transcript.js';

export interface ChatFlags extends AgentLimits, Pick<AgentOptions, 'system' | 'temperature' | 'context'> {
  /** Approve every call. */
  yes?: boolean;
  /** Rewords a warning so that it names a limit as the user sets it. */
  reword(message: string): string;
}

interface ChatSetting {
  hub: Hub;
  board: Board;
  secrets: Secrets;
  questions: Questions;
  models: ModelChoice;
  flags: ChatFlags;
  conversation: Conversation;
  onModel(exchange: ModelExchange): void;
}

export class Chat {
  readonly #setting: ChatSetting;
  readonly #agent: Agent;
  readonly #transcript: Transcript;
  #usage = { inputTokens: 0, outputTokens: 0 };
  #turn: AbortController | undefined;

  constructor(setting: ChatSetting) {
    const { hub, board, secrets, conversation, onModel, flags } = setting;
    this.#setting = setting;
    this.#transcript = new Transcript(board, secrets, () => this.#post());
    this.#agent = new Agent({
      ...flags,
      hub,
      conversation,
      onModel,
      approve: flags.yes ? 'all' : (request) => this.#approve(request),
      approveSampling: (request, from) => this.#approveSampling(request, from),
    });
    this.#post();
  }

  /** Returns once the question is under way. */
  async ask(text: string): Promise<void> {
    this.#agent.model = await this.#setting.models.get();
    this.refuseIfBusy();
    this.#turn = new AbortController();
    this.#transcript.add({ kind: 'user', text });
    void this.#answer(text, this.#turn.signal);
  }

  stop(): void {
    this.#turn?.abort();
  }

  /** Without an id, a new conversation. */
  async open(id?: string): Promise<void> {
    const next = await (id === undefined ? Conversation.create() : Conversation.open(id));
    this.refuseIfBusy();
    const previous = this.#agent.conversation;
    this.#agent.conversation = next;
    this.#usage = { inputTokens: 0, outputTokens: 0 };
    this.#transcript.load(next, this.#setting.hub);
    await previous.close();
  }

  async delete(id: string): Promise<void> {
    if (id === this.#agent.conversation.id) await this.open();
    await Conversation.delete(id);
    await this.listConversations();
  }

  async listConversations(): Promise<void> {
    const { board, secrets } = this.#setting;
    const saved = await Conversation.list();
    board.post('conversations', () => saved.map((info) => ({ ...info, title: secrets.mask(info.title) })));
  }

  refuseIfBusy(): void {
    if (this.#turn) throw new UsageError('The model is still answering. Wait for it, or stop it.');
  }

  close(): Promise<void> {
    return this.#agent.close();
  }

  async #answer(text: string, signal: AbortSignal): Promise<void> {
    const transcript = this.#transcript;
    const { flags } = this.#setting;
    try {
      for await (const event of this.#agent.stream(text, { signal })) {
        transcript.follow(event.type === 'warning' ? { ...event, message: flags.reword(event.message) } : event);
        if (event.type === 'round' && event.round === 1) await this.listConversations();
        if (event.type !== 'response') continue;
        this.#usage.inputTokens += event.usage?.inputTokens ?? 0;
        this.#usage.outputTokens += event.usage?.outputTokens ?? 0;
      }
    } catch (error) {
      transcript.add(signal.aborted ? { kind: 'stopped' } : { kind: 'error', text: messageOf(error) });
    }
    transcript.endReply();
    transcript.endCalls();
    this.#turn = undefined;
    this.#post();
  }

  #approve({ call, description, changes, signal }: ApprovalRequest): Promise<Approval> {
    const { questions, secrets } = this.#setting;
    const shown = { description: secrets.mask(description), changes: secrets.mask(changes) };
    return questions.ask({ kind: 'approval', call: maskCall(call, secrets), ...shown }, signal);
  }

  async #approveSampling(request: CreateMessageRequestParams, { server, signal }: InputContext): Promise<boolean> {
    const { questions, secrets, models, flags } = this.#setting;
    this.#agent.model = await models.get();
    return flags.yes || questions.ask({ kind: 'sampling', server, request: secrets.mask(request, server) }, signal);
  }

  #post(): void {
    this.#setting.board.post('chat', () => ({
      conversation: this.#agent.conversation.id,
      length: this.#transcript.length,
      busy: this.#turn !== undefined,
      usage: this.#usage,
    }));
  }
}
