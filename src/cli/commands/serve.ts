import { type Command, InvalidArgumentError } from 'commander';
import { collect } from '../options.js';

function parsePort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError('Give a number from 0 to 65535.');
  return Number(text);
}

export function defineServeCommand(program: Command): void {
  program
    .command('serve')
    .description('put servers behind one endpoint: stdio, or HTTP with --port')
    .argument('[server...]')
    .option('--port <number>', 'serve HTTP at /mcp and /sse; 0 picks a free port', parsePort)
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('--no-auth', 'ask for no token; on loopback only')
    .option('--allow-host <name>', 'a host name that callers use (repeatable)', collect)
    .option('--allow-origin <origin>', 'a web page that may call (repeatable)', collect)
    .option('--search', 'offer find_tools and call_tool in place of every tool')
    .option('--redis <url>', 'share state with other replicas')
    .option('--audit <file>', 'append a JSON line for each request; - for stderr')
    .action(async (words: string[], _: unknown, command: Command) =>
      (await import('../serve/serve.js')).serveGateway(words, command.optsWithGlobals()),
    );
}
