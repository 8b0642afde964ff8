// One server, written once, on any of three libraries. Arguments: the library, and a port for HTTP.
// ZOD_TOOLS and RESOURCES add that many; TOOLS names a file of more tools; PADDING is bytes after the sum of 0 and 0.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { z } from 'zod';
import { add, description, info, inputSchema } from '../contenders/add-tool.mjs';
import { textOf } from './samples.mjs';

const [library, port] = process.argv.slice(2);
const { ZOD_TOOLS = 0, RESOURCES = 0, TOOLS, PADDING } = process.env;
const MODULES = {
  tooldock: '../../dist/server.js',
  'SDK v1': '@modelcontextprotocol/sdk/server/mcp.js',
  'SDK v2': '@modelcontextprotocol/server',
};
const { McpServer, ResourceTemplate } = await import(MODULES[library]);
const said = (text) => ({ content: [{ type: 'text', text }] });

async function reportProgress({ steps }, context) {
  const { progressToken } = (context.mcpReq ?? context)._meta;
  const notify = context.mcpReq?.notify ?? context.sendNotification;
  for (let progress = 1; progress <= steps; progress++) {
    await notify({ method: 'notifications/progress', params: { progressToken, progress, total: steps } });
  }
  return said('done');
}

function build() {
  const server = new McpServer(info);
  const tool = (name, shape, handler) =>
    server.registerTool(name, { description, inputSchema: z.object(shape) }, handler);
  server.registerTool('add', { description, inputSchema }, (terms) =>
    PADDING && terms.a + terms.b === 0 ? said(`0 ${textOf('en', PADDING)}`) : add(terms),
  );
  tool('text', { language: z.string(), bytes: z.number() }, ({ language, bytes }) => said(textOf(language, bytes)));
  tool('rows', { count: z.number() }, ({ count }) => {
    const rows = Array.from({ length: count }, (_, id) => ({ id, name: `Row ${id}`, share: id / 7 }));
    return { ...said(`${count} rows`), structuredContent: { rows } };
  });
  tool('steps', { steps: z.number() }, reportProgress);
  for (let at = 0; at < ZOD_TOOLS; at++) tool(`tool_${at}`, { query: z.string(), limit: z.number().optional() }, add);
  for (const { name, ...config } of TOOLS ? JSON.parse(readFileSync(TOOLS)) : [])
    server.registerTool(name, config, add);

  const read = (uri) => ({ contents: [{ uri: uri.href, text: uri.href }] });
  for (let at = 0; at < RESOURCES; at++) {
    server.registerResource(`note ${at}`, `note://all/${at}`, {}, read);
    server.registerResource(`shelf ${at}`, new ResourceTemplate(`shelf://s${at}/{id}`, { list: undefined }), {}, read);
    const shape = { who: z.string() };
    server.registerPrompt(`greet_${at}`, { argsSchema: library === 'SDK v1' ? shape : z.object(shape) }, ({ who }) => ({
      messages: [{ role: 'user', content: { type: 'text', text: `Greet ${who}` } }],
    }));
  }
  return server;
}

/** Sessions at /mcp, and HTTP+SSE at /sse. */
async function sdkV1Handler() {
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js');
  const { SSEServerTransport } = await import('@modelcontextprotocol/sdk/server/sse.js');
  let events;
  const session = new StreamableHTTPServerTransport({ sessionIdGenerator: () => crypto.randomUUID() });
  await build().connect(session);
  return (request, response) => {
    if (request.url === '/mcp') return session.handleRequest(request, response);
    if (request.url !== '/sse') return events.handlePostMessage(request, response);
    events = new SSEServerTransport('/messages', response);
    return build().connect(events);
  };
}

async function sdkV2Handler() {
  const { toNodeHandler } = await import('@modelcontextprotocol/node');
  return toNodeHandler((await import(MODULES[library])).createMcpHandler(build));
}

if (library === 'tooldock') await build().serve(port && { port: Number(port) });
else if (port) createServer(await (library === 'SDK v1' ? sdkV1Handler() : sdkV2Handler())).listen(port, '127.0.0.1');
else if (library === 'SDK v2') (await import('@modelcontextprotocol/server/stdio')).serveStdio(build);
else await build().connect(new (await import('@modelcontextprotocol/sdk/server/stdio.js')).StdioServerTransport());
