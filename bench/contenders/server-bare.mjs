// No library and no checks: the most that Node allows. Clients are measured against it.
// Arguments: a port for HTTP, or none for stdio. ERA=legacy refuses the probe; TOOLS adds that many tools.
const { ERA, TOOLS = 0 } = process.env;
const port = Number(process.argv[2]);
const info = { name: 'bare', version: '1' };
const capabilities = { tools: {} };
const cache = { ttlMs: 60_000, cacheScope: 'public' };
const number = (description) => ({ type: 'number', description });
const inputSchema = {
  type: 'object',
  properties: { a: number('One term'), b: number('The other') },
  required: ['a', 'b'],
};
const names = ['add', 'big', ...Array.from({ length: Math.max(TOOLS - 2, 0) }, (_, index) => `add_${index}`)];
const tools = names.map((name) => ({ name, description: `Add two numbers, in the manner of ${name}.`, inputSchema }));

function answer(text) {
  const { id, method, params } = JSON.parse(text);
  if (id === undefined) return '';
  let result;
  if (method === 'tools/call') {
    const { a, b } = params.arguments;
    result = { content: [{ type: 'text', text: params.name === 'big' ? 'x'.repeat(a) : String(a + b) }] };
  } else if (method === 'tools/list') result = { tools, ...cache };
  else if (method === 'initialize')
    result = { protocolVersion: params.protocolVersion, capabilities, serverInfo: info };
  else if (method === 'server/discover' && ERA !== 'legacy') {
    result = {
      supportedVersions: ['2026-07-28'],
      capabilities,
      ...cache,
      _meta: { 'io.modelcontextprotocol/serverInfo': info },
    };
  } else return `${JSON.stringify({ jsonrpc: '2.0', id, error: { code: -32601, message: 'Method not found' } })}\n`;
  result.resultType = 'complete';
  return `${JSON.stringify({ jsonrpc: '2.0', id, result })}\n`;
}

if (port) {
  const { createServer } = await import('node:http');
  createServer((request, response) => {
    let body = '';
    request.on('data', (chunk) => {
      body += chunk;
    });
    request.on('end', () => {
      const reply = request.method === 'POST' ? answer(body) : undefined;
      const headers = { 'content-type': 'application/json', 'content-length': reply?.length ?? 0 };
      response.writeHead(reply ? 200 : reply === '' ? 202 : 405, headers).end(reply);
    });
  }).listen(port, '127.0.0.1');
} else {
  let partial = '';
  process.stdin.setEncoding('utf8').on('data', (chunk) => {
    const lines = (partial + chunk).split('\n');
    partial = lines.pop();
    process.stdout.write(lines.map(answer).join(''));
  });
}
