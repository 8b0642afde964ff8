// Hand-made servers on real loopback sockets, for the faults that no SDK commits on request.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { connect } from 'tooldock';
import { onTestFinished } from 'vitest';

/** Listens on loopback until the test ends. */
export async function listen(server, port = 0) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const stop = () => {
    for (const socket of sockets) socket.destroy();
    return new Promise((resolve) => server.close(() => resolve(undefined)));
  };
  onTestFinished(stop);
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, url: `${origin}/mcp`, port: server.address().port, stop };
}

export const event = (message, id = undefined) =>
  `${id ? `id: ${id}\n` : ''}data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`;
export const said = (text) => ({ content: [{ type: 'text', text }] });

/** One request, with the usual ways to answer it. `rpc` is its JSON-RPC method, or else its HTTP method. */
async function turnOf(request, response) {
  const body = await text(request);
  const message = body.startsWith('{') ? JSON.parse(body) : {};
  const json = (value, status = 200, headers = {}) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
  return {
    request,
    response,
    body,
    message,
    json,
    headers: request.headers,
    rpc: message.method ?? request.method,
    result: (result, headers = {}) => json({ jsonrpc: '2.0', id: message.id, result }, 200, headers),
    error: (status, code, reason, id = message.id) =>
      json({ jsonrpc: '2.0', id, error: { code, message: reason } }, status),
    status: (status, headers = {}) => response.writeHead(status, headers).end(),
    stream() {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
      return response;
    },
  };
}

/** The first handler to return something has taken the request. */
export function mockHandler(...handlers) {
  const seen = [];
  const handle = async (request, response) => {
    const turn = await turnOf(request, response).catch(() => undefined);
    if (!turn) return;
    seen.push(turn);
    for (const handler of handlers) if (await handler(turn)) return;
    turn.status(404);
  };
  return { handle, seen, all: (rpc) => seen.filter((turn) => turn.rpc === rpc) };
}

export async function mock(...handlers) {
  const handler = mockHandler(...handlers);
  return { ...handler, ...(await listen(createServer(handler.handle))) };
}

export const on = (rpc, handler) => async (turn) => turn.rpc === rpc && ((await handler(turn)) ?? true);

/** Takes only the first such request. */
export function first(rpc, handler) {
  let taken = false;
  return on(rpc, (turn) => {
    if (taken) return false;
    taken = true;
    return handler(turn);
  });
}

const capabilities = { tools: { listChanged: true } };
const handshake = { protocolVersion: '2025-11-25', capabilities, serverInfo: { name: 'mock', version: '1' } };

function resultFor({ method, params }) {
  if (method === 'server/discover') return { supportedVersions: ['2026-07-28'], capabilities };
  if (method === 'initialize') return handshake;
  if (method === 'tools/list') return { tools: [{ name: 'echo', inputSchema: { type: 'object' } }] };
  return said(params?.arguments?.text ?? 'done');
}

/** A 2026-07-28 server. */
export function modern(turn) {
  if (turn.rpc === 'initialize') return turn.error(404, -32601, 'Method not found');
  return turn.rpc === 'subscriptions/listen' ? turn.stream() : turn.result(resultFor(turn.message));
}

/** A handshake-era Streamable HTTP server. `forget()` is what a restart does to it. */
export function legacy() {
  const sessions = new Map();
  let count = 0;
  const handler = (turn) => {
    const id = turn.headers['mcp-session-id'];
    if (turn.rpc === 'initialize') {
      sessions.set(`s${++count}`, {});
      return turn.result(handshake, { 'mcp-session-id': `s${count}` });
    }
    const session = sessions.get(id);
    if (!id) return turn.error(400, -32000, 'Server not initialized', null);
    if (!session) return turn.error(404, -32001, 'Session not found', null);
    if (turn.rpc === 'GET') return Object.assign(session, { stream: turn.stream() });
    if (turn.rpc === 'notifications/initialized') session.ready = true;
    if (turn.message.id === undefined) return turn.status(202);
    return session.ready ? turn.result(resultFor(turn.message)) : turn.error(400, -32600, 'Too early');
  };
  const forget = () => {
    for (const { stream } of sessions.values()) stream?.destroy();
    sessions.clear();
  };
  return Object.assign(handler, { sessions, forget });
}

/** An HTTP+SSE server. */
export function sse(endpoint = '/messages') {
  const streams = [];
  const handler = (turn) => {
    if (turn.rpc === 'GET') {
      streams.push(turn.stream());
      return turn.response.write(`event: endpoint\ndata: ${endpoint}?s=${streams.length - 1}\n\n`) || true;
    }
    const stream = streams[turn.request.url.split('?s=')[1]];
    if (!stream) return turn.status(405);
    const { id } = turn.message;
    if (id !== undefined) stream.write(event({ id, result: resultFor(turn.message) }));
    return turn.status(202);
  };
  return Object.assign(handler, { streams });
}

export const transports = { modern: () => modern, legacy, sse };

/** A client that is closed when the test ends. */
export async function open(target, options = {}) {
  const client = await connect(typeof target === 'string' ? { url: target } : target, options);
  onTestFinished(() => client.close());
  return client;
}

export const echo = async (client, text = 'hello', options = undefined) =>
  (await client.callTool({ name: 'echo', arguments: { text } }, options)).content[0].text;

/** The error with which a promise rejects. */
export const failure = (promise) =>
  promise.then(
    () => Promise.reject(new Error('Expected a failure')),
    (error) => error,
  );
