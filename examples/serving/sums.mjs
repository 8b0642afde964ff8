import { McpServer } from 'tooldock/server';
import { z } from 'zod';

export function makeServer(options) {
  const server = new McpServer({ name: 'sums', version: '1.0.0' }, options);
  const inputSchema = z.object({ a: z.number(), b: z.number() });
  server.registerTool('add', { description: 'Add two numbers', inputSchema }, ({ a, b }) => a + b);
  return server;
}

export const port = Number(process.env.PORT ?? 3000);
