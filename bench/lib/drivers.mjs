// The lightest clients that can load a server, so that the server is what is measured.
import { once } from 'node:events';
import { connect } from 'node:net';

export const MODERN = '2026-07-28';
export const LEGACY = '2025-06-18';
const clientInfo = { name: 'bench', version: '1' };
const META = JSON.stringify({
  'io.modelcontextprotocol/protocolVersion': MODERN,
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': clientInfo,
});
const INITIALIZED = '{"jsonrpc":"2.0","method":"notifications/initialized"}';

const request = (id, method, params) => `{"jsonrpc":"2.0","id":${id},"method":"${method}","params":${params}}`;
const opening = (version) =>
  version === MODERN
    ? request(0, 'server/discover', `{"_meta":${META}}`)
    : request(0, 'initialize', JSON.stringify({ protocolVersion: version, capabilities: {}, clientInfo }));
const addCall = (id, version, a, b) =>
  request(
    id,
    'tools/call',
    `{"name":"add","arguments":{"a":${a},"b":${b}}${version === MODERN ? `,"_meta":${META}` : ''}}`,
  );

function resultOf(message) {
  if (!message.result) throw new Error(`The server refused: ${JSON.stringify(message)}`);
  return message.result;
}

/** Opens a child's stdio, and gives a function that calls `add`. */
export async function driveStdio(child, version) {
  const waiting = new Map();
  let partial = '';
  let batch = '';
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    const lines = (partial + chunk).split('\n');
    partial = lines.pop();
    for (const line of lines) {
      const message = JSON.parse(line);
      waiting.get(message.id)?.(resultOf(message));
      waiting.delete(message.id);
    }
  });
  function flush() {
    if (batch) child.stdin.write(batch);
    batch = '';
  }
  const send = (id, line) =>
    new Promise((resolve) => {
      waiting.set(id, resolve);
      if (!batch) process.nextTick(flush);
      batch += `${line}\n`;
      // Smaller batches let both processes work at once.
      if (batch.length > 2048) flush();
    });
  await send(0, opening(version));
  if (version !== MODERN) child.stdin.write(`${INITIALIZED}\n`);
  let id = 0;
  return (a, b) => send(++id, addCall(id, version, a, b));
}

/** One keep-alive connection, spoken to in raw HTTP/1.1. */
async function httpLane(port) {
  const socket = connect(port, '127.0.0.1').setNoDelay().setEncoding('latin1');
  await once(socket, 'connect');
  let received = '';
  let onResponse;
  socket.on('error', () => {});
  socket.on('data', (chunk) => {
    received += chunk;
    const bodyAt = received.indexOf('\r\n\r\n') + 4;
    if (bodyAt === 3) return;
    const length = /content-length: (\d+)/i.exec(received.slice(0, bodyAt));
    if (length ? received.length < bodyAt + Number(length[1]) : !received.endsWith('\r\n0\r\n\r\n')) return;
    const response = received;
    received = '';
    onResponse(response);
  });
  return (headers, body) =>
    new Promise((resolve) => {
      onResponse = resolve;
      socket.write(
        `POST /mcp HTTP/1.1\r\nhost: 127.0.0.1:${port}\r\ncontent-type: application/json\r\n` +
          `accept: application/json, text/event-stream\r\n${headers}content-length: ${body.length}\r\n\r\n${body}`,
      );
    });
}

/** Opens `count` connections, and gives a function that calls `add` on the connection numbered `b`. */
export async function driveHttp(port, version, count, extraHeaders = '') {
  const lanes = [];
  for (let lane = 0; lane < count; lane++) {
    const post = await httpLane(port);
    let headers = `${extraHeaders}mcp-protocol-version: ${version}\r\n`;
    if (version === MODERN) headers += 'mcp-method: tools/call\r\nmcp-name: add\r\n';
    else {
      headers += /mcp-session-id: .*\r\n/i.exec(await post(extraHeaders, opening(version)))?.[0] ?? '';
      await post(headers, INITIALIZED);
    }
    lanes.push((body) => post(headers, body));
  }
  let id = 0;
  return async (a, b) => {
    const response = await lanes[b](addCall(++id, version, a, b));
    return resultOf(JSON.parse(response.slice(response.indexOf('{'), response.lastIndexOf('}') + 1)));
  };
}
