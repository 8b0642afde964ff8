import type { Command } from 'commander';

export function defineCheckCommand(program: Command): void {
  program
    .command('check')
    .description('find what is wrong with a server or the set-up; calls no tool')
    .argument('[server...]')
    .option('--strict', 'count warnings as errors')
    .action(async (words: string[], _: unknown, command: Command) =>
      (await import('../direct/check.js')).check(words, command.optsWithGlobals()),
    );
}
