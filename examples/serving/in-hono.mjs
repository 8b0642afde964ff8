import { serve } from '@hono/node-server';
import { Hono } from 'hono';
import { makeServer, port } from './sums.mjs';

const server = makeServer();

const app = new Hono();
app.on('ALL', ['/mcp', '/sse'], (context) => server.fetch(context.req.raw));

serve({ fetch: app.fetch, port, hostname: '127.0.0.1' }, (bound) => console.log(`http://127.0.0.1:${bound.port}/mcp`));
