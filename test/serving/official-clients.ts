// Both major versions of the official client, able to answer every question, behind one shape.
import * as v2 from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import * as types from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';
import { fixture } from '../support/command.js';

const v1 = { Client, SSEClientTransport, StreamableHTTPClientTransport };
const HANDLERS = [
  ['elicitation/create', types.ElicitRequestSchema, { action: 'accept', content: { name: '小龙' } }],
  ['roots/list', types.ListRootsRequestSchema, { roots: [{ uri: 'file:///shop' }] }],
  [
    'sampling/createMessage',
    types.CreateMessageRequestSchema,
    { role: 'assistant', model: 'm', content: { type: 'text', text: 'hello' } },
  ],
];
export const INTERVIEW = '小龙, hello, file:///shop';

/** `kind` is `v1`, `v2` (handshake era) or `v2 modern`. */
export async function officialClient(kind, transport, url?) {
  const sdk = kind === 'v1' ? v1 : v2;
  const capabilities = { elicitation: {}, sampling: {}, roots: {} };
  const versionNegotiation = { mode: kind === 'v2 modern' ? { pin: '2026-07-28' } : 'legacy' };
  const client = new sdk.Client({ name: 'official', version: '1' }, { capabilities, versionNegotiation });
  for (const [method, schema, answer] of HANDLERS) client.setRequestHandler(sdk === v1 ? schema : method, () => answer);
  const heard = [];
  client.fallbackNotificationHandler = async ({ method }) => void heard.push(method);

  const Stdio = sdk === v1 ? StdioClientTransport : StdioV2;
  const transports = {
    stdio: () => new Stdio({ command: process.execPath, args: [fixture('serve-workshop.mjs')] }),
    http: () => new sdk.StreamableHTTPClientTransport(new URL(url)),
    sse: () => new sdk.SSEClientTransport(new URL('/sse', url)),
  };
  await client.connect(transports[transport]());
  onTestFinished(() => client.close());
  const call = async (name, args = {}, options?) => {
    const result = await client.callTool({ name, arguments: args }, ...(sdk === v1 ? [undefined, options] : [options]));
    return result.content[0].text;
  };
  return { client, call, heard };
}
