import { type Command, Option } from 'commander';
import { LIMIT_FLAGS } from '../chat/options.js';
import { positiveInteger } from '../options.js';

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

  const load = (): Promise<typeof import('../chat/conversations.js')> => import('../chat/conversations.js');
  const conversations = program.command('conversations').description('list, export or delete saved conversations');
  conversations
    .command('list')
    .description('show them, newest first (the default)')
    .action(async (_: unknown, command: Command) => (await load()).listConversations(command.optsWithGlobals()));
  conversations
    .command('export')
    .description('print one as Markdown, or as JSON with --json; by default the latest')
    .argument('[id]')
    .action(async (id: string | undefined, _: unknown, command: Command) =>
      (await load()).exportConversation(id, command.optsWithGlobals()),
    );
  conversations
    .command('delete')
    .description('delete for good')
    .argument('<id...>')
    .action(async (ids: string[]) => (await load()).deleteConversations(ids));
  conversations
    .usage('[action]')
    .allowExcessArguments()
    .action(async (_: unknown, command: Command) => {
      const { listConversations, refuseAction } = await load();
      const [word] = command.args;
      if (word !== undefined)
        refuseAction(
          word,
          command.commands.map((each) => each.name()),
        );
      await listConversations(command.optsWithGlobals());
    });
}
