import { Client as ClientV2 } from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';

const info = { name: 'official', version: '1.0.0' };

/** An official client of the given major version on a Node script. Version 1 has a handshake; version 2 negotiates. */
export async function officialClient(version, args, { env = {}, onElicit } = {}) {
  const capabilities = onElicit ? { elicitation: { form: {} } } : {};
  const client =
    version === 1
      ? new ClientV1(info, { capabilities })
      : new ClientV2(info, { capabilities, versionNegotiation: { mode: 'auto' } });
  if (onElicit) client.setRequestHandler(version === 1 ? ElicitRequestSchema : 'elicitation/create', onElicit);
  onTestFinished(() => client.close());
  const target = { command: process.execPath, args, env: { TOOLDOCK_HOME: process.env.TOOLDOCK_HOME, ...env } };
  await client.connect(version === 1 ? new StdioV1(target) : new StdioV2(target));
  return client;
}
