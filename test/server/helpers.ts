import { connect } from 'tooldock';
import { McpServer } from 'tooldock/server';
import { onTestFinished } from 'vitest';
import { Exchange } from '../../src/rpc/service.js';

export const ALL_CAPABILITIES = {
  elicitation: { form: {}, url: {} },
  sampling: {},
  roots: {},
  extensions: { 'io.modelcontextprotocol/tasks': {} },
};

export function newServer(options = {}) {
  const server = new McpServer({ name: 'test', version: '1.0.0' }, options);
  onTestFinished(() => server.close());
  return server;
}

export async function clientOf(target, options = {}) {
  const client = await connect(target, options);
  onTestFinished(() => client.close());
  return client;
}

export const textOf = (result) => result.content.map((block) => block.text).join('\n');

/** Starts one raw request, as a transport would. */
export function start(server, method, params = {}, { subject, capabilities = ALL_CAPABILITIES, meta } = {}) {
  const heard = [];
  const exchange = new Exchange((method, params) => heard.push({ method, params }), subject && { subject, scopes: [] });
  const _meta = { 'io.modelcontextprotocol/clientCapabilities': capabilities, ...meta };
  return { heard, exchange, result: server.handle({ id: 1, method, params: { ...params, _meta } }, exchange) };
}

export const send = async (server, method, params?, caller?) => start(server, method, params, caller).result;

/** The parameters of the next round, with one answer for every open question. */
export const answering = ({ inputRequests, requestState }, answer) => ({
  requestState,
  inputResponses: Object.fromEntries(Object.keys(inputRequests).map((key) => [key, answer])),
});
