import { serve } from '@hono/node-server';
import { McpServer, StreamableHttpTransport } from 'mcp-lite';
import { z } from 'zod';
import { add, description, info, inputSchema, port } from './add-tool.mjs';

const server = new McpServer({ ...info, schemaAdapter: (schema) => z.toJSONSchema(schema) });
server.tool('add', { description, inputSchema, handler: add });
const handle = new StreamableHttpTransport().bind(server);
serve({ fetch: (request) => handle(request), port, hostname: '127.0.0.1' });
