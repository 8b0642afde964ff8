import { Agent, resolveModel } from 'tooldock';
import { McpServer } from 'tooldock/server';
import { expect, onTestFinished } from 'vitest';
import { type MockOptions, type Script, startStrictModel } from '../support/strict-model.js';

export const READ_ONLY = { readOnlyHint: true, openWorldHint: false };
export const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

/** A server of these tools. A bare function is a read-only tool that takes any arguments. */
export function serverOf(tools, options?) {
  const server = new McpServer({ name: 'test', version: '1.0.0' }, options);
  for (const [name, tool] of Object.entries(tools)) {
    const { run, ...config } = typeof tool === 'function' ? { run: tool, annotations: READ_ONLY } : tool;
    server.registerTool(name, { inputSchema: { type: 'object' }, ...config }, run);
  }
  return server;
}

/** A strict mock provider and a model on it. The test fails if the provider had to refuse a request. */
export async function mockModel(script: Script, options?: MockOptions) {
  const mock = await startStrictModel(script, options);
  onTestFinished(async () => {
    await mock.close();
    expect(mock.refusals).toEqual([]);
  });
  return { mock, model: await resolveModel(mock.model, mock.options) };
}

export async function setUp(script: Script, options = {}, mockOptions?: MockOptions) {
  const { mock, model } = await mockModel(script, mockOptions);
  const agent = new Agent({ model, ...options });
  onTestFinished(() => agent.close());
  return { agent, mock, model };
}

export const call = (name, args = {}) => ({ name, arguments: args });

/** A script that makes these calls for every question, and answers with their results. */
export const calling =
  (...calls) =>
  ({ round, results }) =>
    round === 1 ? { calls } : results.map(({ text }) => text).join('|');

export async function run(agent, question = 'Go', options?) {
  const events = await collect(agent.stream(question, options));
  const of = (type) => events.filter((event) => event.type === type);
  const order = of('call').map((event) => event.call.id);
  const results = of('result').sort((a, b) => order.indexOf(a.call.id) - order.indexOf(b.call.id));
  return {
    ...events.at(-1).result,
    events,
    of,
    results,
    outcomes: results.map(({ outcome }) => outcome),
    warnings: of('warning').map(({ message }) => message),
  };
}

async function collect(stream) {
  const events = [];
  for await (const event of stream) events.push(event);
  return events;
}

export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export const never = () => new Promise(() => {});

export const finish = (text, toolCalls = []) => ({
  type: 'finish',
  reason: toolCalls.length > 0 ? 'tool-calls' : 'stop',
  message: { role: 'assistant', text, toolCalls },
});
