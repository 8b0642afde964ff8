// Starts the real command in front of real servers, and calls it as clients do.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { connect } from 'tooldock';
import { onTestFinished } from 'vitest';
import { startScript, stateless, until, whole } from '../serving/wire.js';
import { cli, fixture, scratch, startCommand } from '../support/command.js';

export const TOKEN = 'token-of-the-test';
export const bearer = (token = TOKEN) => ({ authorization: `Bearer ${token}` });
export const upstreamScript = fixture('gateway-upstream.mjs');
export const herald = { command: process.execPath, args: [fixture('gateway-herald.mjs')] };
export const counter = { command: process.execPath, args: [fixture('gateway-counter.mjs')] };
export const CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';
export const TASKS = { extensions: { 'io.modelcontextprotocol/tasks': {} } };

const ASKS = { [CAPABILITIES]: { elicitation: {} } };
export const asking = (text) => ({ name: 'ask', arguments: { text }, _meta: ASKS });
export const answering = (first, reply) => ({
  requestState: first.requestState,
  inputResponses: { [Object.keys(first.inputRequests)[0]]: { action: 'accept', content: { reply } } },
});

/** A folder with the upstreams' journal, and files that their tools can wait for. */
export function stage() {
  const folder = scratch();
  const journalFile = join(folder, 'journal');
  const journal = () => (existsSync(journalFile) ? readFileSync(journalFile, 'utf8').trim().split('\n') : []);
  return {
    folder,
    journal,
    noted: (line) => until(() => journal().includes(line)),
    gate: (name) => join(folder, name),
    open: (name) => writeFileSync(join(folder, name), ''),
    local: (era, { env = {}, ...settings } = {}) => ({
      command: process.execPath,
      args: [upstreamScript, era],
      env: { JOURNAL: journalFile, ...env },
      ...settings,
    }),
    remote: async (era, transport = 'http') => ({
      url: (await startScript([upstreamScript, era, transport], { JOURNAL: journalFile })).url,
    }),
  };
}

export function writeConfig(mcpServers, gateway?, path = join(scratch(), 'mcp.json')) {
  writeFileSync(path, JSON.stringify({ mcpServers, gateway }));
  return path;
}

export const onStdio = (servers) => ({
  command: process.execPath,
  args: [cli, 'serve', '--config', writeConfig(servers)],
  env: { TOOLDOCK_HOME: scratch() },
});

export async function startGateway(mcpServers, { gateway = undefined, args = [], env = {}, port = 0 } = {}) {
  const config = writeConfig(mcpServers, gateway);
  const command = ['serve', '--config', config, '--port', `${port}`, ...args];
  const { child, output, done } = startCommand(command, { env: { TOOLDOCK_TOKEN: TOKEN, ...env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const url = await until(() => / at (http\S+)\n/.exec(output.stderr)?.[1]);
  const reloads = () => output.stderr.match(/^(Reloaded|The config was not reloaded)/gm)?.length ?? 0;
  return {
    url,
    child,
    output,
    done,
    get: (path, headers = {}) => whole(new URL(path, url), { method: 'GET', headers }),
    metrics: async () => (await whole(new URL('/metrics', url), { method: 'GET', headers: bearer() })).text,
    async rewrite(servers, section = gateway) {
      const before = reloads();
      writeConfig(servers, section, config);
      await until(() => reloads() > before);
    },
    client: (options?) => caller(url, options),
    raw: (method, params?, token = TOKEN) => whole(url, stateless(method, params, bearer(token))),
  };
}

/** With `reply`, it answers each form with what that gives, and keeps the questions in `asked`. */
export async function caller(url, { token = TOKEN, reply = undefined, transport = undefined, ...options } = {}) {
  const [asked, logs] = [[], []];
  const onElicit = async ({ message }) => {
    asked.push(message);
    return { action: 'accept', content: { reply: typeof reply === 'function' ? await reply() : reply } };
  };
  const target = typeof url === 'string' ? { url, headers: bearer(token), transport } : url;
  const client = await connect(target, {
    onLog: ({ data }) => logs.push(data),
    ...(reply && { onElicit }),
    ...options,
  });
  onTestFinished(() => client.close());
  const call = async (name, args = {}, more?) =>
    (await client.callTool({ name, arguments: args }, more)).content[0].text;
  return Object.assign(client, {
    asked,
    logs,
    call,
    inspect: async (name = 'inspect') => JSON.parse(await call(name)),
    toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
  });
}

/** The official client of the handshake era. It accepts every link, and keeps the notifications in `heard`. */
export async function browsingEditor(url) {
  const [client, heard] = [
    new Client({ name: 'editor', version: '1' }, { capabilities: { elicitation: { url: {} } } }),
    [],
  ];
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept' }));
  client.fallbackNotificationHandler = async ({ method, params }) => {
    if (!method.endsWith('list_changed')) heard.push({ method, params });
  };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: bearer() } }));
  onTestFinished(() => client.close());
  const call = async (name, text) => (await client.callTool({ name, arguments: { text } })).content[0].text;
  return { heard, call };
}
