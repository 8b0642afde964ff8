// Each library's way to a client with `callTool`, `listTools` and `close`. A target is { command, args, env } or { url }.
const info = { name: 'bench', version: '1.0.0' };

export const connectWith = {
  async tooldock(target) {
    return (await import('../../dist/index.js')).connect(target);
  },

  async 'SDK v1'(target) {
    const client = new (await import('@modelcontextprotocol/sdk/client/index.js')).Client(info);
    await client.connect(
      target.url
        ? new (await import('@modelcontextprotocol/sdk/client/streamableHttp.js')).StreamableHTTPClientTransport(
            new URL(target.url),
          )
        : new (await import('@modelcontextprotocol/sdk/client/stdio.js')).StdioClientTransport(target),
    );
    return client;
  },

  async 'SDK v2'(target) {
    const { Client, StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
    const client = new Client(info);
    await client.connect(
      target.url
        ? new StreamableHTTPClientTransport(new URL(target.url))
        : new (await import('@modelcontextprotocol/client/stdio')).StdioClientTransport(target),
    );
    return client;
  },

  async 'AI SDK'(target) {
    const { createMCPClient } = await import('@ai-sdk/mcp');
    const transport = target.url
      ? { type: 'http', url: target.url }
      : new (await import('@ai-sdk/mcp/mcp-stdio')).Experimental_StdioMCPTransport(target);
    const client = await createMCPClient({ transport });
    const tools = await client.tools();
    return { tools, callTool: (call) => tools[call.name].execute(call.arguments, {}), close: () => client.close() };
  },
};
