// What `ask` and `chat` share: an agent set up from the command line, and a turn shown on a face.
import { Agent } from '../../agent/agent.js';
import { Conversation } from '../../agent/conversation.js';
import type { AgentEvent, AgentResult } from '../../agent/events.js';
import type { Input } from '../../agent/messages.js';
import type { AgentOptions } from '../../agent/options.js';
import { loadEnvironment } from '../../config/index.js';
import type { Hub } from '../../hub/hub.js';
import { detectModel, resolveModel } from '../../models/resolve.js';
import type { Model, Usage } from '../../models/types.js';
import { messageOf, UsageError } from '../../platform/errors.js';
import { print, terminalJson, terminalText } from '../output.js';
import { type ChosenServers, makeHub } from '../servers.js';
import { callName } from '../terminal/describe.js';
import { terminalQuestions } from '../terminal/index.js';
import type { Face } from './face.js';
import { type ChatOptions, withFlagNames } from './options.js';

type ResultEvent = Extract<AgentEvent, { type: 'result' }>;

export const newConversation = async ({ save }: ChatOptions): Promise<Conversation> =>
  save ? Conversation.create() : new Conversation();

async function firstConversation(options: ChatOptions, face: Face, signal: AbortSignal): Promise<Conversation> {
  const { resume, save } = options;
  if (!options.continue && resume === undefined) return newConversation(options);
  if (options.continue && resume !== undefined) throw new UsageError('Give --continue or --resume, not both.');
  if (!save) throw new UsageError('A saved conversation goes on being saved, so leave out --no-save.');
  const { findConversation, latestConversation } = await import('./conversations.js');
  if (options.continue) return latestConversation();
  const found = await findConversation(resume === true ? undefined : resume, face.terminal, signal);
  if (!found) throw new DOMException('No conversation was chosen', 'AbortError');
  return found;
}

/** Who decides on calls and sampling: the flag, the user, or nobody. */
function consent({ yes }: ChatOptions, face: Face): Pick<AgentOptions, 'approve' | 'approveSampling'> {
  const { terminal } = face;
  if (terminal) {
    const load = (): Promise<typeof import('../terminal/consent.js')> => import('../terminal/consent.js');
    return {
      approve: yes ? 'all' : async (request) => (await load()).approveCall(terminal, request),
      approveSampling: async (request, context) => yes || (await load()).approveSampling(terminal, request, context),
    };
  }
  if (yes) return { approve: 'all', approveSampling: () => true };
  return {
    approveSampling(_request, { server }) {
      face.tell(`${server} asked to use your model, and there is no terminal to ask you on. Pass --yes to allow it.`);
      return false;
    },
  };
}

export class Session {
  readonly options: ChatOptions;
  readonly face: Face;
  readonly agent: Agent;
  /** Of all turns so far. */
  readonly usage: Required<Usage> = { inputTokens: 0, outputTokens: 0, cachedTokens: 0 };
  /** Whether the model was chosen in the first-run guide. */
  guided = false;
  #model: Model | undefined;

  private constructor(options: ChatOptions, face: Face, agent: Agent) {
    this.options = options;
    this.face = face;
    this.agent = agent;
  }

  /** Starts no server yet. */
  static async open(servers: ChosenServers, options: ChatOptions, face: Face, signal: AbortSignal): Promise<Session> {
    const conversation = await firstConversation(options, face, signal);
    const hub = await makeHub(servers, options, face.terminal && terminalQuestions(face.terminal));
    try {
      const agent = new Agent({ ...options, model: undefined, hub, conversation, ...consent(options, face) });
      const session = new Session(options, face, agent);
      await session.#chooseModel(signal);
      return session;
    } catch (error) {
      await hub.close();
      throw error instanceof UsageError ? new UsageError(withFlagNames(error.message)) : error;
    }
  }

  get hub(): Hub {
    return this.agent.hub;
  }

  get modelId(): string {
    return this.#model?.id ?? '';
  }

  /** Waits for the servers. The hub reports failures as they happen; those that it only remembers are told here. */
  async startServers(signal: AbortSignal): Promise<void> {
    const { hub, face } = this;
    const reported = new Set<string>();
    const stopListening = hub.on(({ type, server }) => {
      if (type === 'status') reported.add(server);
    });
    await face.during('Starting servers', hub.ready({ signal })).finally(stopListening);
    for (const { name, state, error } of hub.status()) {
      if (state === 'failed' && !reported.has(name)) face.tell(`From an earlier run: ${error}`, 'warning');
    }
  }

  /** If the model cannot be had, the one before it stays. */
  async useModel(spec: string | undefined, baseUrl: string | undefined, signal: AbortSignal): Promise<void> {
    await this.#load(spec, baseUrl, (await loadEnvironment()).env, signal);
  }

  /** Shows one turn, and prints its answer. Resolves to whether there was a whole answer. */
  async turn(input: Input, signal: AbortSignal): Promise<boolean> {
    const { face, options } = this;
    const display = face.startTurn();
    const calls: ResultEvent[] = [];
    const refused = new Set<string>();
    let result: AgentResult | undefined;
    try {
      for await (const event of this.agent.stream(input, { signal })) {
        display.show(event.type === 'warning' ? { ...event, message: withFlagNames(event.message) } : event);
        if (event.type === 'done') result = event.result;
        else if (event.type === 'response' && event.usage) this.#count(event.usage);
        else if (event.type === 'result') {
          if (options.json) calls.push(event);
          if (event.outcome === 'denied' && !face.terminal && !refused.has(event.call.name)) {
            refused.add(event.call.name);
            display.show({ type: 'warning', message: howToAllow(event) });
          }
        }
      }
    } catch (error) {
      display.end();
      if (options.json) this.#report({ error: signal.aborted ? 'Interrupted' : messageOf(error) }, calls);
      throw error;
    }
    display.end();
    const { stopped, text, rounds, usage } = result as AgentResult;
    // The text of a round that ended in calls is no answer.
    const answer = stopped === 'max-rounds' || stopped === 'repeating' ? '' : text;
    if (options.json) this.#report({ text: answer, stopped, rounds, usage }, calls);
    else if (answer && !face.drawsAnswer) print(terminalText(answer));
    return stopped === 'stop' && answer.trim() !== '';
  }

  async close(): Promise<void> {
    await this.agent.close();
    await Promise.all([this.hub.close(), this.#model?.close?.()]);
  }

  async #chooseModel(signal: AbortSignal): Promise<void> {
    const { face, options } = this;
    const { env, notices } = await loadEnvironment();
    for (const notice of notices) face.tell(notice, 'warning');
    const spec = options.model ?? (options.baseUrl === undefined ? await detectModel(env) : undefined);
    if (spec !== undefined || options.baseUrl !== undefined || !face.terminal) {
      return this.#load(spec, options.baseUrl, env, signal);
    }
    const { guideToModel } = await import('./model-guide.js');
    face.tell('tooldock needs a model to talk to. This is asked once; /model in the chat changes it.');
    this.guided = await guideToModel(this, face.terminal, signal);
    signal.throwIfAborted();
    if (!this.guided) throw new UsageError('No model was chosen. Run this again, or pass --model.');
  }

  async #load(
    spec: string | undefined,
    baseUrl: string | undefined,
    env: NodeJS.ProcessEnv,
    signal: AbortSignal,
  ): Promise<void> {
    const { face } = this;
    const loading = resolveModel(spec, { baseUrl, env, signal, onDownload: (progress) => face.download(progress) });
    const previous = this.#model;
    this.#model = await face.during('Loading the model', loading);
    this.agent.model = this.#model;
    await previous?.close?.();
  }

  #count(usage: Usage): void {
    this.usage.inputTokens += usage.inputTokens;
    this.usage.outputTokens += usage.outputTokens;
    this.usage.cachedTokens += usage.cachedTokens ?? 0;
  }

  /** On one line, so that a piped chat gives JSON Lines. */
  #report(outcome: object, results: ResultEvent[]): void {
    const calls = results.map(({ call, outcome, text, duration }) => ({
      ...call,
      outcome,
      result: text,
      duration: Math.round(duration),
    }));
    const conversation = this.options.save ? this.agent.conversation.id : undefined;
    print(terminalJson({ ...outcome, model: this.modelId, conversation, calls }));
  }
}

function howToAllow({ call }: ResultEvent): string {
  return (
    `${callName(call)} needs approval and there is no terminal to ask on, so it was refused. ` +
    `Pass --yes to allow every call, or add "${call.tool}" to that server's "allowTools" in the config.`
  );
}
