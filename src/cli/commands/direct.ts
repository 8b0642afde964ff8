import type { Command } from 'commander';
import { collect, positiveInteger } from '../options.js';

/** The commands that use servers without a model. */
export function defineDirectCommands(program: Command): void {
  program
    .command('list')
    .description('show servers with their tools, resources and prompts, and refresh the cached lists')
    .argument('[server...]')
    .action(async (words: string[], _: unknown, command: Command) =>
      (await import('../direct/list.js')).list(words, command.optsWithGlobals()),
    );

  program
    .command('call')
    .description("call a tool without a model; values are typed by the tool's schema")
    .usage('SERVER TOOL [key=value...]')
    .argument('[words...]')
    .option('--args <json>', 'the arguments as a JSON object, or - to read it from stdin')
    .option('--timeout <ms>', 'how long to wait without progress', positiveInteger)
    .action(async (words: string[], _: unknown, command: Command) =>
      (await import('../direct/call.js')).call(words, command.optsWithGlobals()),
    );

  program
    .command('read')
    .description('read a resource')
    .usage('SERVER URI')
    .argument('[words...]')
    .action(async (words: string[], _: unknown, command: Command) =>
      (await import('../direct/read.js')).read(words, command.optsWithGlobals()),
    );

  program
    .command('prompt')
    .description("fill in one of a server's prompts")
    .usage('SERVER NAME [key=value...]')
    .argument('[words...]')
    .action(async (words: string[], _: unknown, command: Command) =>
      (await import('../direct/prompt.js')).prompt(words, command.optsWithGlobals()),
    );

  program
    .command('search')
    .description('find a tool by what it does')
    .argument('<words...>')
    .option('--limit <count>', 'how many tools to show', positiveInteger, 10)
    .option('--server <server>', 'search this server only (repeatable)', collect)
    .action(async (words: string[], _: unknown, command: Command) =>
      (await import('../direct/search.js')).search(words, command.optsWithGlobals()),
    );
}
