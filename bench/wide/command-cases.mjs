// Commands are timed from start to exit, and every contender gets the same server.
import { join } from 'node:path';
import { startInstantModel } from '../lib/instant-model.mjs';
import { benchPath, cli, contender, scratch, withListener, writeConfig } from '../lib/processes.mjs';
import { crmHome } from './library-cases.mjs';
import { BYTES, each, guarded, MAX_BUFFER, onStdio, runJob, SERVER, TOOL_COUNTS, withTools } from './runners.mjs';
import { check, NEEDLE, textOf } from './samples.mjs';

export const MCPORTER = benchPath('node_modules/mcporter/dist/cli.js');
const PROXY = benchPath('node_modules/mcp-proxy/dist/bin/mcp-proxy.mjs');
const MESSAGES = [200, 2000];
const [noCalls, oneRound] = [await startInstantModel(0), await startInstantModel(1)];

let homes = 0;
const newHome = () => ({ TOOLDOCK_HOME: join(scratch, `home-${homes++}`) });
const configFlag = (env) => ['--config', writeConfig('wide', { bench: onStdio('tooldock', env) })];
const modelFlags = ({ url }) => ['--base-url', url, '--model', 'instant', '--yes'];

async function command(args, expected, env = newHome()) {
  const { stdout, time } = await guarded(args, env);
  check(stdout.includes(expected), `${args.join(' ')} printed ${stdout.slice(0, 300)}`);
  return time;
}

/** With `cached`, a `list` comes first, as it has for anyone who used the server before. */
const onTools = (args, expected, { cached } = {}) =>
  async function run(size) {
    const [config, home] = [configFlag(withTools(size)), newHome()];
    if (cached) await guarded([cli, 'list', ...config], home);
    return command([...args, ...config], expected, home);
  };

const peerAsks = (model, envFor) => (library) => (size) => {
  const server = JSON.stringify({ ...onStdio('tooldock', envFor(size)), maxBufferSize: MAX_BUFFER });
  return command([contender('ask'), library, model.url, server], model.answer);
};

/** For peers built on SDK v1, which closes stdio at a message past 10 MB. */
const upTo10Mb = (run) => (size) => run(size).catch((error) => (size > 1e7 ? Infinity : Promise.reject(error)));
const padded = (size) => ({ PADDING: `${size}` });

/** The same client on both sides of the comparison, so that the gateway is what differs. */
function throughGateway(job, envFor) {
  const run = (argsFor) => (size) => {
    const env = envFor(size);
    return withListener(
      (port) => argsFor(port, env),
      { ...env, ...newHome() },
      (port) => runJob({ job, library: 'tooldock', size, target: { url: `http://127.0.0.1:${port}/mcp` } }),
    );
  };
  const upstream = [process.execPath, SERVER, 'tooldock'];
  return {
    tooldock: run((port, env) => [cli, 'serve', '--no-auth', '--port', port, ...configFlag(env)]),
    'mcp-proxy': upTo10Mb(run((port) => [PROXY, '--host', '127.0.0.1', '--port', port, '--', ...upstream])),
  };
}

const talk = (job, language, libraries = ['tooldock', 'openai', 'AI SDK']) =>
  each(libraries, (library) => (size) => runJob({ job, library, size, language, baseUrl: noCalls.url }, newHome()));

async function resume(size) {
  const home = newHome();
  await runJob({ job: 'save', library: 'tooldock', size, baseUrl: noCalls.url }, home);
  const args = [cli, 'ask', 'Go on.', 'greeter', '--continue', ...modelFlags(noCalls)];
  const time = await command(args, noCalls.answer, home);
  check(JSON.parse(noCalls.lastRequest).messages.length > size, 'the resumed conversation');
  return time;
}

const largeCall = (args) => (size) =>
  command([...args, 'language=en', `bytes=${size}`, ...configFlag()], textOf('en', size).trim());

export const commandCases = [
  [
    'Tools: `list`',
    TOOL_COUNTS,
    { tooldock: onTools([cli, 'list'], NEEDLE.name), mcporter: onTools([MCPORTER, 'list', 'bench'], NEEDLE.name) },
  ],
  [
    'Tools: `call`',
    TOOL_COUNTS,
    {
      tooldock: onTools([cli, 'call', 'bench', 'add', 'a=20', 'b=22'], '42'),
      mcporter: onTools([MCPORTER, 'call', 'bench.add', 'a=20', 'b=22'], '42'),
    },
  ],
  [
    'Tools: `search`, lists cached',
    TOOL_COUNTS,
    { tooldock: onTools([cli, 'search', NEEDLE.en], NEEDLE.name, { cached: true }) },
  ],
  ['Tools: `check`', TOOL_COUNTS, { tooldock: onTools([cli, 'check'], 'bench') }],
  [
    'Tools: `ask`',
    TOOL_COUNTS,
    {
      tooldock: onTools([cli, 'ask', 'Hello', ...modelFlags(noCalls)], noCalls.answer),
      ...each(['SDK v2 + openai', 'AI SDK'], peerAsks(noCalls, withTools)),
    },
  ],
  ['Tools: list through `serve`', TOOL_COUNTS, throughGateway('listTools', withTools)],
  [
    'Bytes of result: `call`',
    BYTES,
    {
      tooldock: largeCall([cli, 'call', 'bench', 'text']),
      mcporter: upTo10Mb(largeCall([MCPORTER, 'call', 'bench.text', '--output', 'text'])),
    },
  ],
  [
    'Bytes of result: `ask`',
    BYTES,
    {
      tooldock: (size) =>
        command([cli, 'ask', 'Add', ...modelFlags(oneRound), ...configFlag(padded(size))], oneRound.answer),
      ...each(['SDK v2 + openai'], peerAsks(oneRound, padded)),
    },
  ],
  ['Bytes of result through `serve`', BYTES, throughGateway('text', () => ({}))],
  ['Messages: CPU time of a turn', MESSAGES, talk('turn', 'en')],
  ['Messages in Chinese: CPU time of a turn', MESSAGES, talk('turn', 'zh')],
  ['Messages: send and save all', MESSAGES, talk('save', 'en', ['tooldock'])],
  ['Messages: `ask --continue`', MESSAGES, { tooldock: resume }],
  [
    'CRM rows: `call` for a missing name',
    [10_000, 100_000],
    {
      tooldock: async (size) =>
        command([cli, 'call', 'crm', 'get_customer', 'name=Nobody'], 'No customer', await crmHome(size)),
    },
  ],
];
