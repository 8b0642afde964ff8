// Everything that the page can ask for. Each is `POST /api/NAME`, and the page takes its types from here.
import { observed, wholeReply } from '../agent/model-request.js';
import type { Secrets } from '../inspect/secrets.js';
import { type Provider, providers } from '../models/providers.js';
import type { ModelRequest } from '../models/types.js';
import { UsageError } from '../platform/errors.js';
import type { Result } from '../protocol/types.js';
import type { Board } from './board.js';
import type { Chat } from './chat.js';
import { commandLine } from './command-line.js';
import { Lines, type Ticket } from './lines.js';
import type { ModelChoice } from './model-choice.js';
import { type ActionContext, outcomeOf } from './outcome.js';
import type { Questions } from './questions.js';
import type { ServerRequest, Servers } from './servers.js';
import type { Trace } from './trace.js';
import type { TraceSource, Traces } from './traces.js';
import type { TraceFilter, TraceWindow } from './views.js';

type Action<Input = object, Output = void> = (input: Input, context: ActionContext) => Output | Promise<Output>;
type Filtered = { source: TraceSource; filter: TraceFilter };

export type Actions = {
  watch: Action<{ line?: string }>;
  /** Starts another action, whose replies come on the line. */
  begin: Action<Ticket & { name: keyof Actions; input: object }>;
  cancel: Action<Ticket>;
  answer: Action<{ id: string; answer: unknown }>;
  request: Action<ServerRequest, Result>;
  commandLine: Action<ServerRequest, string>;
  restart: Action<{ server: string }>;
  watchSource: Action<{ server: string; watched: boolean }>;
  prepareChat: Action;
  providers: Action<object, readonly Provider[]>;
  chooseModel: Action<{ spec: string; key?: string }>;
  ask: Action<{ text: string }>;
  stop: Action;
  openConversation: Action<{ id?: string }>;
  deleteConversation: Action<{ id: string }>;
  traceRows: Action<Filtered & { from?: number; count: number }, TraceWindow>;
  traceEntry: Action<{ source: TraceSource; id: number }, ReturnType<Trace['entry']>>;
  /** Sends the file's text in pieces. */
  exportTrace: Action<Filtered & { format: 'recording' | 'rows' }>;
  clearTrace: Action;
  askModel: Action<{ request: ModelRequest }, unknown>;
  openRecording: Action<{ name: string; text: string }>;
  closeRecording: Action;
};

const LINES_PER_PIECE = 500;

interface Rooms {
  board: Board;
  secrets: Secrets;
  questions: Questions;
  servers: Servers;
  models: ModelChoice;
  chat: Chat;
  traces: Traces;
  serverWords: Map<string, string[]>;
}

export function actionsOf({ board, secrets, questions, servers, models, chat, traces, serverWords }: Rooms): Actions {
  const lines = new Lines();
  const actions: Actions = {
    watch({ line }, context) {
      if (line) lines.open(line, context);
      return board.watch(context.send, context.signal);
    },
    begin({ name, input, ...ticket }) {
      if (!Object.hasOwn(actions, name)) throw new UsageError('There is no such action.');
      lines.begin(ticket, (context) => outcomeOf(() => actions[name](input as never, context), secrets));
    },
    cancel: (ticket) => lines.cancel(ticket),
    answer: ({ id, answer }) => questions.answer(id, answer),

    request: (request, context) => servers.request(request, context),
    commandLine({ server, method, params }) {
      const words = serverWords.get(server);
      if (!words) throw new UsageError(`There is no server "${server}".`);
      const shown = words.map((word) => (word === server ? word : secrets.mask(word)));
      return commandLine(shown, method, secrets.mask(params));
    },
    restart: ({ server }) => servers.restart(server),
    watchSource: ({ server, watched }) => servers.setWatched(server, watched),

    async prepareChat() {
      await chat.listConversations();
      // The page shows why there is no model.
      await models.get().catch(() => {});
    },
    providers: () => providers,
    chooseModel({ spec, key }) {
      chat.refuseIfBusy();
      return models.choose(spec, key);
    },
    ask: ({ text }) => chat.ask(text),
    stop: () => chat.stop(),
    openConversation: ({ id }) => chat.open(id),
    deleteConversation: ({ id }) => chat.delete(id),

    traceRows: ({ source, filter, from, count }) => traces.get(source).window(filter, from, count),
    traceEntry: ({ source, id }) => traces.get(source).entry(id),
    async exportTrace({ source, filter, format }, { send, signal }) {
      const trace = traces.get(source);
      const file = format === 'recording' ? trace.recordingLines() : trace.rowLines(filter);
      for (let at = 0; at < file.length && !signal.aborted; at += LINES_PER_PIECE) {
        await send(`${file.slice(at, at + LINES_PER_PIECE).join('\n')}\n`);
      }
    },
    clearTrace: () => traces.clear(),
    async askModel({ request }, { signal }) {
      if (!Array.isArray(request.messages)) throw new UsageError('A model request needs a "messages" array.');
      const model = observed(await models.get(), 'answer', (exchange) => traces.onModel(exchange));
      const { type, ...reply } = await wholeReply(model, { ...request, tools: request.tools ?? [], signal });
      return secrets.mask(reply);
    },
    openRecording: ({ name, text }) => traces.openRecording(name, text),
    closeRecording: () => traces.closeRecording(),
  };
  return actions;
}
