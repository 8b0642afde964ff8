import { type Command, InvalidArgumentError } from 'commander';
import { LIMIT_FLAGS } from '../chat/options.js';
import { positiveInteger } from '../options.js';

const MIB = 1 << 20;

function portNumber(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError('Give a port from 0 to 65535.');
  return Number(text);
}

export function defineUiCommand(program: Command): void {
  const ui = program
    .command('ui')
    .description('try servers, chat and watch the traffic in a browser')
    .argument('[server...]')
    .option('--port <port>', 'the port on 127.0.0.1; 0 is any free one', portNumber, 0)
    .option('--no-open', 'only print the address')
    .option('--no-watch', 'do not restart the named servers when their source changes')
    .option('--max-trace-messages <count>', 'messages that the trace keeps', positiveInteger, 200_000)
    .option('--max-trace-bytes <bytes>', 'the same, in bytes of JSON', positiveInteger, 128 * MIB)
    .option('--max-upload-bytes <bytes>', 'one request from the page, such as a recording', positiveInteger, 128 * MIB)
    .action(async (words: string[], _: unknown, command: Command) =>
      (await import('../ui/run.js')).runInspector(words, command.optsWithGlobals()),
    );
  for (const [flag, about] of Object.entries(LIMIT_FLAGS)) ui.option(`${flag} <n>`, about, positiveInteger);
}
