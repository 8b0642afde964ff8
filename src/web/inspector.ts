import { Conversation } from '../agent/conversation.js';
import type { Hub } from '../hub/hub.js';
import type { HubOptions, ServerSource } from '../hub/types.js';
import type { Secrets } from '../inspect/secrets.js';
import { actionsOf } from './actions.js';
import { Board } from './board.js';
import { Chat, type ChatFlags } from './chat.js';
import { type Site, serveSite } from './http.js';
import { ModelChoice, type ModelFlags, modelEnvironment } from './model-choice.js';
import { Questions } from './questions.js';
import { Servers } from './servers.js';
import type { TraceLimits } from './trace.js';
import { Traces } from './traces.js';

export interface InspectorFlags extends ChatFlags, ModelFlags, TraceLimits {
  port: number;
  maxUploadBytes: number;
}

interface InspectorSetting {
  flags: InspectorFlags;
  sources: Record<string, ServerSource>;
  /** How a command line names each server. */
  serverWords: Map<string, string[]>;
  /** The servers that restart when their source changes, until the user says otherwise. */
  watched: string[];
  secrets: Secrets;
  makeHub(options: HubOptions): Promise<Hub>;
}

interface Inspector extends Omit<Site, 'close'> {
  close(): Promise<void>;
}

/** Serves the page, and starts every server without waiting for any. */
export async function startInspector(setting: InspectorSetting): Promise<Inspector> {
  const { flags, sources, serverWords, watched, secrets, makeHub } = setting;
  await modelEnvironment(secrets);
  const board = new Board();
  const questions = new Questions(board, secrets);
  const traces = new Traces(flags, board, secrets);
  const hub = await makeHub({
    // The point is to see what the servers do now.
    cache: false,
    logLevel: 'debug',
    onMessage: (...message) => traces.onMessage(...message),
    onElicit: (request, context) => questions.elicit(request, context),
    onSignIn: (url, context) => questions.signIn(url, context),
  });
  hub.on((event) => {
    if (event.type === 'status' && /idle|failed/.test(event.status.state)) traces.onServerGone(event.server);
  });
  const servers = new Servers(hub, sources, board, secrets);
  const models = new ModelChoice(flags, board, secrets);
  const shared = { board, secrets, questions, models };
  const conversation = await Conversation.create();
  const chat = new Chat({ ...shared, hub, flags, conversation, onModel: (exchange) => traces.onModel(exchange) });
  const site = await serveSite({
    port: flags.port,
    maxRequestBytes: flags.maxUploadBytes,
    actions: actionsOf({ ...shared, servers, chat, traces, serverWords }),
    secrets,
  });

  for (const name of watched) servers.setWatched(name, true);
  // Failures show in each server's status.
  hub.refresh().catch(() => {});
  return {
    ...site,
    async close() {
      site.close();
      servers.close();
      await chat.close();
      await Promise.all([hub.close(), models.close()]);
    },
  };
}
