#!/usr/bin/env node
import { Command, CommanderError, InvalidArgumentError } from 'commander';
import { messageOf, UsageError } from '../platform/errors.js';
import { VERSION } from '../platform/version.js';
import { defineChatCommands } from './commands/chat.js';
import { defineCheckCommand } from './commands/check.js';
import { defineConfigCommands } from './commands/config.js';
import { defineDirectCommands } from './commands/direct.js';
import { defineLoginCommands } from './commands/login.js';
import { defineServeCommand } from './commands/serve.js';
import { defineUiCommand } from './commands/ui.js';
import { collect } from './options.js';
import { note } from './output.js';

function parseTemperature(text: string): number {
  const value = Number(text);
  if (text.trim() === '' || !(value >= 0 && value <= 2)) throw new InvalidArgumentError('Give a number from 0 to 2.');
  return value;
}

function exitStatus(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (error instanceof Error && error.name === 'AbortError') return 130;
  note(`tooldock: ${messageOf(error)}`);
  return error instanceof UsageError ? 2 : 1;
}

const program = new Command('tooldock')
  .description('Plug any MCP server into any model, script or editor.')
  .version(VERSION)
  .exitOverride()
  .configureHelp({
    showGlobalOptions: true,
    subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
  })
  .option('--config <file>', 'use this config file alone, and trust it')
  .option('--stdio <command>', 'a command line to run as a server (repeatable)', collect)
  .option('--json', 'print JSON')
  .option('--model <provider/id>', 'the model, such as deepseek/deepseek-flash, ollama/qwen3 or local')
  .option('--base-url <url>', 'any Chat Completions endpoint; its key is TOOLDOCK_API_KEY')
  .option('--temperature <number>', "the model's temperature", parseTemperature)
  .option('--system <text>', 'text for the system prompt')
  .option('-y, --yes', 'approve every tool call')
  .option('--context <uri|all>', 'put a resource in the system prompt (repeatable)', collect)
  .option('--record <file>', "write the servers' traffic to a JSON Lines file")
  .option('--verbose', "show the servers' stderr and logs");

defineChatCommands(program);
defineDirectCommands(program);
defineServeCommand(program);
defineUiCommand(program);
defineCheckCommand(program);
defineConfigCommands(program);
defineLoginCommands(program);

// A reader such as `head` may leave early; that is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? 0 : exitStatus(error)),
);

program.parseAsync().catch((error: unknown) => {
  process.exitCode = exitStatus(error);
});
