import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { add, description, info, inputSchema, port } from './add-tool.mjs';

function build() {
  const server = new McpServer(info);
  server.registerTool('add', { description, inputSchema }, add);
  return server;
}

if (port) {
  const [{ createServer }, { toNodeHandler }] = await Promise.all([
    import('node:http'),
    import('@modelcontextprotocol/node'),
  ]);
  createServer(toNodeHandler(createMcpHandler(build))).listen(port, '127.0.0.1');
} else (await import('@modelcontextprotocol/server/stdio')).serveStdio(build);
