import { McpServer } from 'tooldock/server';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { echo, open } from './mocks.js';

test.each([
  ['/mcp', {}, { era: 'modern', transport: 'http' }],
  ['/mcp', { era: 'legacy' }, { era: 'legacy', transport: 'http' }],
  ['/sse', { era: 'legacy' }, { era: 'legacy', transport: 'sse' }],
])('our client works with our server at %s, given %o', async (path, options, expected) => {
  const server = new McpServer({ name: 'own', version: '1.0.0' });
  const inputSchema = z.object({ text: z.string().meta({ 'x-mcp-header': 'Text' }) });
  server.registerTool('echo', { inputSchema }, ({ text }) => text);
  const serving = await server.serve({ port: 0 });
  onTestFinished(() => serving.close());

  const client = await open(new URL(path, serving.url).href, options);
  expect(client.server).toMatchObject(expected);
  expect(await echo(client, '你好')).toBe('你好');
  const news = [];
  await client.subscribe({ toolsListChanged: true }, (method) => news.push(method));
  server.registerTool('more', {}, () => 'more');
  await expect.poll(() => news).toContain('notifications/tools/list_changed');
});
