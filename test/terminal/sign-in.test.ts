import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { McpServer } from 'tooldock/server';
import { test } from 'vitest';
import { setUp } from '../support/desk.js';
import { openTerminal, tooldock } from './tmux.js';

/** A server that is its own authorization server, and lets anyone in. */
async function startVault({ onTestFinished }) {
  const vault = new McpServer({ name: 'vault', version: '1.0.0' });
  vault.registerTool('peek', { annotations: { readOnlyHint: true } }, () => 'gold');
  const serve = vault.nodeHandler;
  const server = createServer(async (request, response) => {
    const origin = `http://${request.headers.host}`;
    const { pathname, searchParams } = new URL(request.url, origin);
    const reply = (body) => response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (pathname.includes('protected-resource'))
      return reply({ resource: `${origin}/mcp`, authorization_servers: [origin] });
    if (pathname.includes('authorization-server')) {
      return reply({
        issuer: origin,
        authorization_endpoint: `${origin}/authorize`,
        token_endpoint: `${origin}/token`,
        registration_endpoint: `${origin}/register`,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
      });
    }
    if (pathname === '/register') return reply({ ...(await json(request)), client_id: 'chat' });
    if (pathname === '/token') return reply({ access_token: 'open-sesame', token_type: 'Bearer' });
    if (pathname === '/authorize') {
      const location = `${searchParams.get('redirect_uri')}?code=1&state=${searchParams.get('state')}`;
      return response.writeHead(302, { location }).end();
    }
    if (request.headers.authorization === 'Bearer open-sesame') return serve(request, response);
    response.writeHead(401, { 'www-authenticate': 'Bearer' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

test('a server that needs a sign-in can be refused, and signed in to later', async (context) => {
  const terminal = openTerminal(context, tooldock(await startVault(context), '--yes'), await setUp(context));
  await terminal.sees(/needs you to sign in[\s\S]*Open this page/);
  terminal.enter('n');
  await terminal.sees(/You did not sign in[\s\S]*\/help for commands/);

  terminal.enter('/reload');
  await terminal.sees('Open this page');
  terminal.enter('m');
  await terminal.sees('Waiting for you');
  const page = terminal
    .raw()
    .match(/\/authorize\?\S+/g)
    .at(-1);
  await fetch(`http://${/127\.0\.0\.1:\d+/.exec(terminal.text())[0]}${page}`);
  await terminal.sees('running · 1 tool');
  terminal.enter('call peek');
  await terminal.sees('Result: gold');
});
