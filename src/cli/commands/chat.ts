import { type Command, Option } from 'commander';
import { UsageError } from '../../platform/errors.js';
import { didYouMean } from '../../platform/suggest.js';
import { LIMIT_FLAGS } from '../chat/options.js';
import { type GlobalOptions, positiveInteger } from '../options.js';
import { note } from '../output.js';

const wholeNumber = (text: string): number => (text === '0' ? 0 : positiveInteger(text));

const agentOptions = (): Option[] => [
  new Option('--continue', 'go on with the latest conversation'),
  new Option('--resume [id]', 'go on with a saved conversation; without an id, choose one'),
  new Option('--no-save', 'keep no record of this conversation'),
  ...Object.entries(LIMIT_FLAGS).map(([flag, about]) => new Option(`${flag} <n>`, about).argParser(positiveInteger)),
  new Option('--max-stdin-bytes <n>', 'piped input, or one line of it in a chat (default: 4 MiB)').argParser(
    positiveInteger,
  ),
];

const waitOption = (): Option =>
  new Option('--stdin-wait <seconds>', 'how long a pipe may stay empty; 0 ignores it (default: 10)').argParser(
    wholeNumber,
  );

/** The commands that use a model, and those for what they save. */
export function defineChatCommands(program: Command): void {
  const chat = program
    .command('chat', { isDefault: true })
    .description("talk to a model that uses the servers' tools (the default command)")
    .argument('[server...]')
    .action(async (words: string[], _: unknown, command: Command) => {
      const commands = program.args[0] === 'chat' ? [] : program.commands.map((each) => each.name());
      await (await import('../chat/chat.js')).chat(words, command.optsWithGlobals(), commands);
    });

  const ask = program
    .command('ask')
    .description('ask once; piped input is attached, and only the answer goes to stdout')
    .argument('<question>')
    .argument('[server...]')
    .action(async (question: string, words: string[], _: unknown, command: Command) =>
      (await import('../chat/ask.js')).ask(question, words, command.optsWithGlobals()),
    );

  for (const option of agentOptions()) chat.addOption(option);
  for (const option of [...agentOptions(), waitOption()]) ask.addOption(option);
  // The program knows them too, so that they work before the command's name.
  for (const option of [...agentOptions(), waitOption()]) program.addOption(option.hideHelp());

  defineConversations(program);
  defineApprovals(program);
}

/** Runs `list` when no action is given, and refuses a word that is no action. */
function listByDefault(command: Command, list: (options: GlobalOptions) => Promise<void>): void {
  command
    .usage('[action]')
    .allowExcessArguments()
    .action(async () => {
      const [word] = command.args;
      if (word === undefined) return list(command.optsWithGlobals());
      const actions = command.commands.map((each) => each.name());
      const next = didYouMean(word, actions) || ` It has: ${actions.join(', ')}.`;
      throw new UsageError(`"${command.name()}" has no action "${word}".${next}`);
    });
  command
    .command('list')
    .description('show them (the default)')
    .action(() => list(command.optsWithGlobals()));
}

function defineConversations(program: Command): void {
  const load = (): Promise<typeof import('../chat/conversations.js')> => import('../chat/conversations.js');
  const conversations = program.command('conversations').description('list, export or delete saved conversations');
  conversations
    .command('export')
    .description('print one as Markdown, or as JSON with --json; by default the latest')
    .argument('[id]')
    .action(async (id: string | undefined) => (await load()).exportConversation(id, program.opts()));
  conversations
    .command('delete')
    .description('delete for good')
    .argument('<id...>')
    .action(async (ids: string[]) => (await load()).deleteConversations(ids));
  listByDefault(conversations, async (options) => (await load()).listConversations(options));
}

function defineApprovals(program: Command): void {
  const load = (): Promise<typeof import('../chat/approvals.js')> => import('../chat/approvals.js');
  const approvals = program.command('approvals').description('list or revoke the tools that you allowed always');
  approvals
    .command('revoke')
    .description('have calls to a tool, or to all tools of a server, ask again')
    .argument('<name>', 'SERVER or SERVER.TOOL')
    .action(async (name: string) => note((await load()).revoke(name)));
  listByDefault(approvals, async (options) => (await load()).printApprovals(options));
}
