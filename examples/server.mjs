// node server.mjs         serves stdio
// node server.mjs 3000    serves HTTP on that port
import { McpServer, ResourceTemplate } from 'tooldock/server';
import { z } from 'zod';

const server = new McpServer({ name: 'sums', version: '1.0.0' });

server.registerTool(
  'add',
  {
    description: 'Add two numbers',
    inputSchema: z.object({ a: z.number().describe('The first number'), b: z.number().describe('The second number') }),
    annotations: { readOnlyHint: true, openWorldHint: false },
  },
  ({ a, b }) => a + b,
);

server.registerResource(
  'square',
  new ResourceTemplate('square://{n}'),
  { description: 'The square of n' },
  (_uri, { n }) => String(BigInt(n) ** 2n),
);

server.registerPrompt(
  'explain',
  { description: 'Ask for a worked sum', argsSchema: { sum: z.string().describe('Such as 17 + 25') } },
  ({ sum }) => `Explain step by step how to work out ${sum}.`,
);

const port = process.argv[2];
const { url } = await server.serve(port ? { port: Number(port) } : {});
if (url) console.log(url);
