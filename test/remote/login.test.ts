import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { root, runCommand, runNode, scratch, startCommand, startNode } from '../support/command.js';
import { approve, CLIENT, startProtected } from './issuer.js';
import { mock, modern } from './mocks.js';

const newUser = (more = {}) => ({ env: { TOOLDOCK_HOME: scratch(), ...more } });
const call = (server, user) => runCommand(['call', server, 'echo', 'text=hello'], user);

async function pageShownBy({ output }) {
  await expect.poll(() => output.stderr).toMatch(/\/authorize\S+\n/);
  return /\S+\/authorize\S+/.exec(output.stderr)[0];
}

test('login with a pasted address, then call, then logout', async () => {
  const { url, issuer } = await startProtected();
  const user = newUser();
  expect(await call(url, user)).toMatchObject({ status: 1, stderr: expect.stringContaining(`tooldock login ${url}`) });

  const login = startCommand(['login', url, '--no-browser', '--scope', 'write'], { ...user, keepInput: true });
  const redirect = (await fetch(await pageShownBy(login), { redirect: 'manual' })).headers.get('location');
  login.child.stdin.write(`not it\n  ${redirect}\r\n`);
  expect(await login.done).toMatchObject({ status: 0, stderr: expect.stringContaining('not the address') });
  expect(issuer.visits[0].scope).toBe('read write');
  expect(await call(url, user)).toMatchObject({ status: 0, stdout: 'hello\n' });

  expect(JSON.parse((await runCommand(['logout', url, '--json'], user)).stdout)).toMatchObject({ revoked: true });
  expect(issuer.refreshTokens.size).toBe(0);
  expect((await call(url, user)).status).toBe(1);
});

test.runIf(process.platform === 'linux')('login opens the browser, for a server in the config', async () => {
  const { url, issuer } = await startProtected();
  const folder = scratch();
  const [browser, config] = [join(folder, 'browser'), join(folder, 'mcp.json')];
  writeFileSync(browser, `#!${process.execPath}\nfetch(process.argv[2]);`, { mode: 0o755 });
  writeFileSync(config, JSON.stringify({ mcpServers: { crm: { url } } }));
  issuer.metadata = { authorization_endpoint: `${issuer.origin}/authorize?tenant=$(x)` };
  const desktop = { XDG_CURRENT_DESKTOP: 'X-Generic', DISPLAY: '', WAYLAND_DISPLAY: '', BROWSER: 'browser' };
  const user = newUser({ ...desktop, PATH: folder + delimiter + process.env.PATH });
  expect(await runCommand(['login', 'crm', '--config', config], user)).toMatchObject({ stdout: 'Signed in to crm.\n' });
  expect(issuer.visits).toMatchObject([{ tenant: '$(x)' }]);
});

test('login with client credentials lasts past its token, and a failed login leaves it alone', async () => {
  const { url, issuer } = await startProtected();
  const user = newUser();
  const login = (secret) =>
    runCommand(['login', url, '--client-credentials', '--client-id', CLIENT.clientId], {
      env: { ...user.env, TOOLDOCK_CLIENT_SECRET: secret },
    });
  expect((await login(CLIENT.clientSecret)).status).toBe(0);
  expect(await login('wrong')).toMatchObject({ status: 1, stderr: expect.stringContaining('invalid_grant') });
  issuer.tokens.clear();
  expect(await call(url, user)).toMatchObject({ status: 0, stdout: 'hello\n' });
});

test.skipIf(process.platform === 'win32')('an interrupted login exits with 130', async () => {
  const login = startCommand(['login', (await startProtected()).url, '--no-browser'], { keepInput: true });
  await pageShownBy(login);
  login.child.kill('SIGINT');
  expect((await login.done).status).toBe(130);
});

test('login says when there is nothing to sign in to', async () => {
  const { url } = await mock((turn) => turn.rpc !== 'GET' && modern(turn));
  expect(await runCommand(['login', url])).toMatchObject({ status: 0, stdout: expect.stringMatching(/does not ask/) });
  expect(await runCommand(['login', 'calculator'])).toMatchObject({ status: 2 });
});

test('the example signs in once', async () => {
  const { url } = await startProtected();
  const user = newUser();
  const example = [join(root, 'examples/remote-sign-in.mjs'), url];
  const first = startNode(example, user);
  await approve(await pageShownBy(first));
  expect(await first.done).toMatchObject({ status: 0, stdout: 'echo\n' });
  expect(await runNode(example, user)).toMatchObject({ status: 0, stdout: 'echo\n', stderr: '' });
});

test.each([
  [401, 'If it takes an API key'],
  [502, 'HTTP 502'],
])('login to a server that only answers %i fails with the cause', async (status, cause) => {
  const { url } = await mock((turn) => turn.request.url === '/mcp' && turn.status(status));
  const outcome = await runCommand(['login', url, '--no-browser'], newUser());
  expect(outcome).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) });
});
