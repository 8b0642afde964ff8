import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson, stringifyJson } from '../../src/platform/json.js';
import { fixture, root, scratch, startCommand } from './command.js';

export const SECRET = 'sk-showroom-5f2c9a77e1';
export const everything = {
  command: process.execPath,
  args: [join(root, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js')],
};
export const showroom = { command: process.execPath, args: [fixture('showroom.mjs')], env: { SHOWROOM_KEY: SECRET } };

export function configWith(mcpServers) {
  const path = join(scratch(), 'mcp.json');
  writeFileSync(path, JSON.stringify({ mcpServers }));
  return ['--config', path];
}

async function* jsonLines(response) {
  let rest = '';
  for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + piece).split('\n');
    rest = lines.pop();
    for (const line of lines) yield parseJson(line);
  }
}

/** Runs `tooldock ui` with a home of its own. `act` and `watch` talk to it as its page does. */
export async function startInspector(args, env = {}) {
  const home = env.TOOLDOCK_HOME ?? scratch();
  const command = startCommand(['ui', '--no-open', ...args], { env: { ...env, TOOLDOCK_HOME: home } });
  await new Promise((resolve, reject) => {
    command.child.stdout.once('data', resolve);
    command.done.then(({ stderr }) => reject(new Error(stderr)));
  });
  const url = new URL(command.output.stdout.trim());
  const token = url.searchParams.get('token');

  async function act(name, input = {}, { onUpdate, signal } = {}) {
    const headers = { authorization: `Bearer ${token}` };
    const body = stringifyJson(input);
    const response = await fetch(`${url.origin}/api/${name}`, { method: 'POST', headers, body, signal });
    if (!response.ok) throw new Error(await response.text());
    for await (const line of jsonLines(response)) {
      if (line.error) throw new Error(line.error.message);
      if ('result' in line) return line.result;
      onUpdate?.(line.update);
    }
  }

  /** The page's state, kept current, and every update that led to it. */
  function watch() {
    const mirror = { parts: {}, updates: [] };
    const onUpdate = (parts) => mirror.updates.push(parts) && Object.assign(mirror.parts, parts);
    act('watch', {}, { onUpdate }).catch(() => {});
    return mirror;
  }

  async function exported(format, filter = {}, source = 'live') {
    const pieces = [];
    await act('exportTrace', { source, filter, format }, { onUpdate: (piece) => pieces.push(piece) });
    return pieces.join('');
  }

  const callTool = (server, name, args = {}, options = undefined) =>
    act('request', { server, method: 'tools/call', params: { name, arguments: args } }, options);
  const rows = (filter = {}) => act('traceRows', { source: 'live', filter, count: 500 });
  const close = () => command.child.kill('SIGTERM') && command.done;
  return { ...command, url, token, home, act, watch, exported, callTool, rows, close, [Symbol.asyncDispose]: close };
}
