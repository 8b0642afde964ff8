import type { Command } from 'commander';
import { collect } from '../options.js';

const ADD_EXAMPLES = `
Examples:
  tooldock add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  tooldock add github --env GITHUB_TOKEN -- github-mcp-server stdio
  tooldock add docs https://example.com/mcp --header 'Authorization: Bearer \${DOCS_TOKEN}'`;

export function defineConfigCommands(program: Command): void {
  program
    .command('add')
    .description('add a server to the config')
    .argument('<name>', 'what to call the server')
    .argument('[target...]', 'a URL, a file, or -- and then a command')
    .option('-e, --env <NAME[=value]>', 'a variable for the server; NAME alone passes yours on (repeatable)', collect)
    .option('--env-file <file>', 'a .env file of variables for the server')
    .option('--cwd <folder>', 'where the command starts')
    .option('-H, --header <"Name: value">', 'an HTTP header (repeatable)', collect)
    .option('--transport <http|sse>', 'skip detecting the transport of a URL')
    .option('--include <tools>', 'offer only these tools; commas separate, * matches anything (repeatable)', collect)
    .option('--exclude <tools>', 'never offer these tools (repeatable)', collect)
    .option('--allow <tools>', 'run these tools without asking (repeatable)', collect)
    .option('--timeout <time>', 'how long a call may go without progress, such as 90s')
    .option('--project', "write to this folder's .mcp.json")
    .option('--force', 'replace a server of the same name')
    .addHelpText('after', ADD_EXAMPLES)
    .action(async (name: string, target: string[], _options, command: Command) =>
      (await import('../manage/add.js')).add(name, target, command.optsWithGlobals()),
    );

  program
    .command('remove')
    .description('remove servers from the config')
    .argument('<name...>', 'the servers to remove')
    .option('--project', "edit this folder's .mcp.json")
    .action(async (names: string[], _options, command: Command) =>
      (await import('../manage/remove.js')).remove(names, command.optsWithGlobals()),
    );

  program
    .command('import')
    .description("copy servers from other clients' config files")
    .argument('[file...]', 'the files to read; by default, those of the clients installed')
    .option('--only <names>', 'import only these servers; commas separate (repeatable)', collect)
    .option('--project', "copy this folder's files into its .mcp.json")
    .option('--force', 'replace servers of the same name')
    .option('--dry-run', 'show what would be imported')
    .action(async (files: string[], _options, command: Command) =>
      (await import('../manage/import.js')).importServers(files, command.optsWithGlobals()),
    );

  program
    .command('trust')
    .description("review and trust this folder's .mcp.json and the base URLs in its .env")
    .argument('[name...]', 'only these servers or variables')
    .option('--dry-run', 'show what would be trusted')
    .option('--revoke', 'withdraw trust')
    .option('--list', 'list what is trusted in every folder')
    .action(async (names: string[], _options, command: Command) =>
      (await import('../manage/trust.js')).trust(names, command.optsWithGlobals()),
    );
}
