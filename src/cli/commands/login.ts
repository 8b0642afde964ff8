import type { Command } from 'commander';
import { collect, positiveInteger } from '../options.js';

export function defineLoginCommands(program: Command): void {
  program
    .command('login')
    .description('sign in to a remote server with OAuth')
    .argument('<server>')
    .option('--no-browser', 'print the address of the sign-in page, and accept the address that it leads to')
    .option('--scope <scopes>', 'ask for these scopes too (repeatable)', collect)
    .option('--client-id <id>', 'a client that you registered; its secret, if any, is TOOLDOCK_CLIENT_SECRET')
    .option('--client-credentials', 'sign in as that client, with no person')
    .option('--callback-port <port>', 'the port of the redirect URL, http://localhost:PORT/callback', positiveInteger)
    .action(async (word: string, _: unknown, command: Command) =>
      (await import('../login.js')).signIn(word, command.optsWithGlobals()),
    );

  program
    .command('logout')
    .description("forget a remote server's tokens, and have them revoked")
    .argument('<server>')
    .action(async (word: string, _: unknown, command: Command) =>
      (await import('../login.js')).signOut(word, command.optsWithGlobals()),
    );
}
