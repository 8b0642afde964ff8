import { BusyError } from 'tooldock/server';
import { makeServer, port } from './sums.mjs';

const server = makeServer();

server.use(async (request, exchange, next) => {
  const count = await server.shared.increment(`rate:${exchange.identity.subject}`, 60_000);
  if (count > 100) throw new BusyError(429, 'At most 100 requests a minute', 60);
  return next(request, exchange);
});

const serving = await server.serve({
  port,
  allowedHosts: ['mcp.example.com'],
  auth: {
    tokens: { ci: process.env.CI_TOKEN },
    jwt: { issuer: process.env.ISSUER, audience: 'https://mcp.example.com/mcp' },
    scopes: ['sums'],
  },
  routes: {
    '/health': { public: true, handle: ({ stats }) => ({ status: stats.closing ? 503 : 200, body: 'ok' }) },
  },
});
console.log(serving.url);
