// Speaks to a server in raw messages, so that tests see exactly what is on the wire.
import { request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { createParser } from 'eventsource-parser';
import { serve } from 'tooldock/server';
import { expect, onTestFinished } from 'vitest';
import { parseJson, stringifyJson } from '../../src/platform/json.js';
import { workshop } from '../fixtures/workshop.mjs';
import { root, startNode } from '../support/command.js';

export const META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};
export const rpc = (id, method, params?) => ({ jsonrpc: '2.0', id, method, params });
export const modern = (id, method, params = {}) => rpc(id, method, { ...params, _meta: { ...META, ...params._meta } });
export const hello = (protocolVersion = '2025-11-25', capabilities = {}) =>
  rpc(0, 'initialize', { protocolVersion, capabilities, clientInfo: { name: 'tester', version: '1' } });
export const tool = (name, args = {}, _meta?) => ({ name, arguments: args, _meta });
export const textOf = (message) => message.result.content[0].text;

export async function until(find) {
  await expect.poll(find).toBeTruthy();
  return find();
}

/** Resolves at the response's head. `messages` and `events` fill as they come; `done` says that all have. */
export function send(url, { method = 'POST', headers = {}, body = undefined, paused = false } = {}) {
  const all = { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers };
  const sent = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  return new Promise((resolve, reject) => {
    const request = httpRequest(url, { method, headers: sent, agent: false }, (response) => {
      const reply = { status: response.statusCode, headers: response.headers, text: '', events: [], messages: [] };
      const streamed = response.headers['content-type']?.includes('event-stream');
      const parser = createParser({
        onEvent(event) {
          reply.events.push(event);
          if (event.event === 'message') reply.messages.push(parseJson(event.data));
        },
      });
      response.setEncoding('utf8').on('data', (text) => {
        reply.text += text;
        if (streamed) parser.feed(text);
      });
      if (paused) response.pause();
      const done = new Promise((end) => response.on('error', () => {}).on('close', end)).then(() => {
        if (response.headers['content-type'] === 'application/json') reply.messages.push(parseJson(reply.text));
        return Object.assign(reply, { last: reply.messages.at(-1) });
      });
      resolve(
        Object.assign(reply, {
          done,
          drop: () => request.destroy(),
          read: () => response.resume(),
          pause: () => response.pause(),
        }),
      );
    });
    request.on('error', reject).end(typeof body === 'object' && !Buffer.isBuffer(body) ? stringifyJson(body) : body);
  });
}
export const whole = async (url, options?) => (await send(url, options)).done;

/** A 2026-07-28 request with the headers that it needs. */
export function stateless(method, params = {}, headers = {}) {
  const mirrored = {
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': method,
    'mcp-name': params.name ?? params.uri,
  };
  return { body: modern(1, method, params), headers: { ...mirrored, ...headers } };
}

/** A Streamable HTTP session. Each function may be pointed at another replica. */
export async function openSession(url, { version = '2025-11-25', capabilities = {}, headers: extra = {} } = {}) {
  const opened = await whole(url, { body: hello(version, capabilities), headers: extra });
  const headers = { ...extra, 'mcp-session-id': opened.headers['mcp-session-id'] };
  const post = (body, at = url) => send(at, { body, headers });
  return {
    opened,
    headers,
    post,
    ask: async (method, params?, at = url) => (await post(rpc(1, method, params), at)).done,
    listen: (lastEventId?, at = url) =>
      send(at, { method: 'GET', headers: { ...headers, 'last-event-id': lastEventId } }),
    end: (at = url) => whole(at, { method: 'DELETE', headers }),
  };
}

/** An HTTP+SSE session. */
export async function openSse(url, headers = {}) {
  const stream = await send(new URL('/sse', url), { method: 'GET', headers });
  const endpoint = (await until(() => stream.events[0])).data;
  const post = (body, at = url, other = headers) => whole(new URL(endpoint, at), { body, headers: other });
  return {
    stream,
    endpoint,
    post,
    answerTo: (id) => until(() => stream.messages.find((m) => m.id === id && !m.method)),
  };
}

export async function listen(service, options = {}) {
  const serving = await serve(service, { port: 0, drainTimeout: 0, ...options });
  onTestFinished(() => serving.close());
  return serving;
}

export async function startWorkshop(options = {}) {
  const shop = workshop();
  const serving = await listen(shop.server, options);
  return { ...shop, serving, url: serving.url };
}

/** Starts a script that prints its URL. */
export async function startScript(args, env = {}) {
  const { child, output, done } = startNode(args, { env: { PORT: '0', ...env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const url = await until(() => /^(http.*)\n/.exec(output.stdout)?.[1]);
  return { url, stop: (signal) => child.kill(signal) && done };
}
export const startExample = (name, env?) => startScript([join(root, 'examples/serving', name)], env);
