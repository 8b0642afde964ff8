import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { add, description, info, inputSchema, port } from './add-tool.mjs';

async function serve(transport) {
  const server = new McpServer(info);
  server.registerTool('add', { description, inputSchema }, add);
  await server.connect(transport);
  return transport;
}

if (port) {
  const { createServer } = await import('node:http');
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js');
  const sessions = new Map();
  function newSession() {
    const transport = new StreamableHTTPServerTransport({
      enableJsonResponse: true,
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => sessions.set(id, transport),
    });
    return serve(transport);
  }
  createServer(async (request, response) => {
    const transport = sessions.get(request.headers['mcp-session-id']) ?? (await newSession());
    await transport.handleRequest(request, response);
  }).listen(port, '127.0.0.1');
} else await serve(new (await import('@modelcontextprotocol/sdk/server/stdio.js')).StdioServerTransport());
