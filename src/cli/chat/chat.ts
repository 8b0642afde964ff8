import { messageText } from '../../agent/history.js';
import { oneLine } from '../../hub/text-size.js';
import { ModelError } from '../../models/errors.js';
import { messageOf, UsageError } from '../../platform/errors.js';
import { didYouMean } from '../../platform/suggest.js';
import { UnknownServerError } from '../server-words.js';
import { type ChosenServers, chooseServers } from '../servers.js';
import { openFace } from './face.js';
import { readMentions } from './mentions.js';
import type { ChatOptions } from './options.js';
import { pipedLines } from './piped-input.js';
import { fillPrompt, promptCommands } from './prompts.js';
import { Session } from './session.js';
import { type SlashCommand, slashCommands } from './slash-commands.js';

const SHOWN_PROMPT_CHARACTERS = 300;
/** A second slash makes it a path, and so a question. */
const SLASH_COMMAND = /^\/([^\s/]+)(?:\s+(.*))?$/s;

/** Takes the user's lines one at a time, wherever they come from. */
export class Chat {
  readonly session: Session;
  readonly commands: Map<string, SlashCommand>;
  #current: AbortController | undefined;
  #leaving = false;

  constructor(session: Session, words: string[]) {
    this.session = session;
    this.commands = slashCommands(session, words, () => {
      this.#leaving = true;
    });
  }

  /** Resolves to whether every line succeeded. A failure is reported, and the chat goes on. */
  async run(lines: AsyncIterable<string>): Promise<boolean> {
    const { face } = this.session;
    let succeeded = true;
    for await (const line of lines) {
      if (!line.trim()) continue;
      this.#current = new AbortController();
      const { signal } = this.#current;
      try {
        if (!(await this.#take(line.trim(), signal))) succeeded = false;
      } catch (error) {
        succeeded = false;
        const badKey = error instanceof ModelError && error.kind === 'auth' && face.terminal;
        if (signal.aborted) face.tell('Stopped.', 'warning');
        else face.tell(messageOf(error) + (badKey ? ' /model takes another key.' : ''), 'error');
      }
      if (this.#leaving) break;
    }
    return succeeded;
  }

  /** Stops the line in hand, and cancels its calls. */
  stop(): void {
    this.#current?.abort();
  }

  leave(): void {
    this.#leaving = true;
    this.stop();
  }

  async #take(line: string, signal: AbortSignal): Promise<boolean> {
    const { session, commands } = this;
    const { hub, face } = session;
    const [, name, rest = ''] = SLASH_COMMAND.exec(line) ?? [];
    if (name === undefined) {
      const attached = await readMentions(hub, line, face, signal);
      return session.turn([{ type: 'text', text: line }, ...attached], signal);
    }
    const command = commands.get(name === 'quit' ? 'exit' : name);
    if (command) {
      if (rest && !command.takes) throw new UsageError(`/${name} takes nothing after it.`);
      await command.run(rest, signal);
      return true;
    }
    const prompts = promptCommands(hub, commands);
    const prompt = prompts.get(name) ?? hub.prompts.find((each) => name === `${each.server}:${each.name}`);
    if (!prompt) {
      const known = [...commands.keys(), ...prompts.keys()].map((each) => `/${each}`);
      throw new UsageError(`There is no command /${name}.${didYouMean(`/${name}`, known) || ' /help lists them.'}`);
    }
    const messages = await face.during(
      `Getting /${name}`,
      fillPrompt(hub, prompt, rest, { terminal: face.terminal, signal }),
    );
    if (!messages) return true;
    face.tell(`Sent: ${oneLine(messages.map(messageText).join(' '), SHOWN_PROMPT_CHARACTERS)}\n`);
    return session.turn(messages, signal);
  }
}

/** Since `chat` may be left out, a first word that is no server may be a mistyped command. */
async function serversOrHint(words: string[], options: ChatOptions, commands: string[]): Promise<ChosenServers> {
  try {
    return await chooseServers(words, options);
  } catch (error) {
    if (!(error instanceof UnknownServerError) || commands.length === 0 || error.word !== words[0]) throw error;
    const { word, names, advice } = error;
    const question = /[\s?？]/.test(word) && ' To ask one question: tooldock ask "QUESTION".';
    const hint = question || didYouMean(word, [...names, ...commands]) || advice;
    throw new UsageError(`There is no command or server "${word}".${hint}`);
  }
}

async function chatOverPipe(chat: Chat): Promise<void> {
  let interrupted = false;
  process.on('SIGINT', () => {
    interrupted = true;
    chat.leave();
    process.stdin.destroy(new DOMException('Interrupted', 'AbortError'));
  });
  const succeeded = await chat.run(pipedLines(chat.session.options));
  if (interrupted || !succeeded) process.exitCode = interrupted ? 130 : 1;
}

/** `commands` are those that the first word might have been meant as. */
export async function chat(words: string[], options: ChatOptions, commands: string[]): Promise<void> {
  const servers = await serversOrHint(words, options, commands);
  const { stdin, stdout, stderr } = process;
  const face = await openFace(stdin.isTTY && stdout.isTTY ? stdout : stderr, options.json);
  const { terminal } = face;
  const starting = new AbortController();
  const abort = (): void => starting.abort();
  process.on('SIGINT', abort);
  if (terminal) terminal.onInterrupt = abort;

  let session: Session | undefined;
  try {
    session = await Session.open(servers, options, face, starting.signal);
    await session.startServers(starting.signal);
    process.off('SIGINT', abort);
    const chat = new Chat(session, words);
    if (terminal && stdin.isTTY) await (await import('./interactive.js')).chatInTerminal(chat, terminal);
    else await chatOverPipe(chat);
  } finally {
    face.close();
    await session?.close();
  }
}
