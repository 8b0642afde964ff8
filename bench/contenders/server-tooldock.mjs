import { McpServer } from '../../dist/server.js';
import { add, description, info, inputSchema, port } from './add-tool.mjs';

const server = new McpServer(info);
server.registerTool('add', { description, inputSchema }, add);
await server.serve(port ? { port } : undefined);
