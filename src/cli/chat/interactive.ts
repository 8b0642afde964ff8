// The chat at a terminal: a welcome, the prompt, and how to come back.
import type { Hub } from '../../hub/hub.js';
import { messageOf } from '../../platform/errors.js';
import { VERSION } from '../../platform/version.js';
import { count, tokenUse } from '../terminal/describe.js';
import { bold, cyan, dim, oneLine } from '../terminal/style.js';
import type { Terminal } from '../terminal/terminal.js';
import { wrap, wrapUnder } from '../terminal/wrap.js';
import type { Chat } from './chat.js';
import { complete } from './completion.js';
import { Composer } from './composer.js';
import type { Session } from './session.js';
import { TypedHistory } from './typed-history.js';

const NAMED_SERVERS = 8;
/** Each with the bundled tool that answers it. */
const QUESTIONS_TO_TRY = [
  ['users', 'query_user', 'What is the email of user 002?'],
  ['weather', 'get_forecast', 'Will it rain in Honolulu tomorrow?'],
  ['crm', 'add_customer', '添加客户张三，电话 13800138000'],
  ['calculator', 'calculate', 'What is 8^10?'],
] as const;

function welcome({ hub, modelId }: Session, terminal: Terminal, firstRun: boolean): void {
  const names = hub
    .status()
    .map(({ name, state }) => (state === 'failed' || state === 'starting' ? `${name} (${state})` : name));
  const servers = names.length > NAMED_SERVERS ? count(names.length, 'server') : names.join(', ');
  terminal.gap();
  terminal.print(wrap(`${bold('tooldock')} ${dim(VERSION)} · ${oneLine(modelId)}`, terminal.width));
  terminal.say(
    servers ? `${count(hub.tools.length, 'tool')} from ${servers}` : 'No servers. "tooldock add" adds one.',
    dim,
  );
  terminal.gap();
  const questions = QUESTIONS_TO_TRY.filter(([server, tool]) =>
    hub.tools.some((each) => each.server === server && each.name === tool),
  );
  if (!firstRun || questions.length === 0) return;
  terminal.say('Try asking:');
  terminal.print(questions.slice(0, 3).flatMap(([, , question]) => wrapUnder('  ', cyan(question), terminal.width)));
  terminal.gap();
}

/** The hub reports that a server is late; this reports that it has come. */
function announceArrivals({ hub, face }: Session): void {
  const missing = new Set(hub.status().flatMap(({ name, listed }) => (listed ? [] : name)));
  hub.on(({ type, server }) => {
    if (type === 'late') missing.add(server);
    if (type !== 'lists' || !isListed(hub, server) || !missing.delete(server)) return;
    face.tell(`${server} is ready, with ${count(hub.tools.filter((tool) => tool.server === server).length, 'tool')}.`);
  });
}

const isListed = (hub: Hub, server: string): boolean =>
  hub.status().some(({ name, listed }) => name === server && listed);

export async function chatInTerminal(chat: Chat, terminal: Terminal): Promise<void> {
  const { session, commands } = chat;
  const { hub, face, agent, usage, options } = session;
  const history = await TypedHistory.load(options.save, (error) =>
    face.tell(`History is not kept: ${messageOf(error)}`, 'warning'),
  );
  const resumed = agent.conversation.messages.length > 0;
  welcome(session, terminal, !resumed && (session.guided || history.entries.length === 0));
  if (resumed) face.recap(agent.conversation);
  announceArrivals(session);

  const composer = new Composer(terminal, {
    history,
    status: () =>
      `${session.modelId} · ${usage.inputTokens > 0 ? tokenUse(usage) : '/help for commands, @ for resources'}`,
    complete: (before, signal) => complete(hub, commands, before, signal),
    stop: () => chat.stop(),
    unfold: () => face.unfold(),
  });
  const interrupt = (): void => composer.interrupt();
  terminal.onInterrupt = interrupt;
  process.on('SIGINT', interrupt);
  terminal.setPrompt(composer);
  await chat.run(composer.messages());
  process.off('SIGINT', interrupt);

  const { id, messages } = agent.conversation;
  if (options.save && messages.length > 0) face.tell(`To go on with this conversation, add: --resume ${id}`);
  if (composer.interrupted) process.exitCode = 130;
}
