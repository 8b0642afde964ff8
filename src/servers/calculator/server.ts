import { VERSION } from '../../platform/version.js';
import { McpServer } from '../../server/index.js';

const annotations = { readOnlyHint: true, openWorldHint: false };
const evaluate = async (expression: string): Promise<string> => (await import('./evaluate.js')).evaluate(expression);

export function createCalculator(): McpServer {
  const server = new McpServer({ name: 'calculator', version: VERSION });

  server.registerTool(
    'add',
    {
      title: 'Add two numbers',
      description: 'Add two numbers exactly. For anything else, or for decimals of more than 15 digits, use calculate.',
      inputSchema: {
        type: 'object',
        properties: {
          a: { type: 'number', description: 'The first number.' },
          b: { type: 'number', description: 'The second number.' },
        },
        required: ['a', 'b'],
      },
      annotations,
    },
    ({ a, b }) => evaluate(`${a} + ${b}`),
  );

  server.registerTool(
    'calculate',
    {
      title: 'Calculate',
      description:
        'Work out an arithmetic expression in exact decimals. It takes + - * /, ^ (power), % (remainder), parentheses, ' +
        'pi, e, and the functions sqrt, cbrt, abs, round(x, places), floor, ceil, min, max, factorial, exp, ln, log10, ' +
        'log2, log(x, base), sin, cos, tan, asin, acos and atan (in radians). A rounded result says that it is.',
      inputSchema: {
        type: 'object',
        properties: {
          expression: {
            type: 'string',
            maxLength: 2000,
            description: 'The expression, such as "(3 + 5) * 12" or "8^10".',
          },
        },
        required: ['expression'],
      },
      annotations,
    },
    ({ expression }) => evaluate(expression),
  );

  return server;
}
