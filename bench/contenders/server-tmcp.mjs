import { ZodJsonSchemaAdapter } from '@tmcp/adapter-zod';
import { McpServer } from 'tmcp';
import { add, description, info, inputSchema, port } from './add-tool.mjs';

const server = new McpServer(
  { ...info, description },
  { adapter: new ZodJsonSchemaAdapter(), capabilities: { tools: {} } },
);
server.tool({ name: 'add', description, schema: inputSchema }, add);

if (port) {
  const transport = new (await import('@tmcp/transport-http')).HttpTransport(server, { path: '/mcp' });
  (await import('@hono/node-server')).serve({
    fetch: (request) => transport.respond(request),
    port,
    hostname: '127.0.0.1',
  });
} else new (await import('@tmcp/transport-stdio')).StdioTransport(server).listen();
