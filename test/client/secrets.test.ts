import { createServer } from 'node:http';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { connect, McpError } from 'tooldock';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { maskFor } from '../../src/client/secrets.js';
import { odd, textOf } from '../support/odd.js';

const SECRET = 'h0rse-Battery9';
const failureOf = async (promise) => inspect(await promise.catch((error) => error));
afterEach(() => vi.unstubAllEnvs());

/** Prints its text to stderr and exits. */
const blurting = (text, args, env) => ({
  command: process.execPath,
  args: ['-e', 'console.error(process.env.SAY); process.exit(1)', '--', ...args],
  env: { SAY: text, NODE_EXTRA_CA_CERTS: '', ...env },
});

test.each([
  [['--token', SECRET], {}],
  [[`--api-key=${SECRET}`], {}],
  [['-e', `API_KEY=${SECRET}`], {}],
  [['--header', `Authorization: Bearer ${SECRET}`], {}],
  [[`exec server --password '${SECRET}' --quiet`], {}],
  [[`--db-url=postgres://me:${SECRET.replace('-', '%2D')}@localhost/db`], {}],
  [['--port', 80], { API_KEY: SECRET, UNSET_TOKEN: undefined, PIN_SECRET: 123456 }],
  [[], { DATABASE: `postgres://me:${SECRET}@localhost/db` }],
  [[], { DATABASE: `Server=db; Pwd=${SECRET};Encrypt=true` }],
  [[`host=db password=${SECRET} port=5432`], {}],
  [[], { PRIVATE_KEY: `-----BEGIN-----\n<${SECRET}>\n-----END-----` }],
])('stderr loses the secret in %j %j', async (args, env) => {
  const failure = await failureOf(connect(blurting(`refused <${SECRET}>`, args, env), { era: 'legacy' }));
  expect(failure).toMatch(/refused <?\[secret\]/);
  expect(failure).not.toContain(SECRET);
});

test('a key from the environment counts wherever it is passed, and settings stay readable', async () => {
  vi.stubEnv('SOME_TOKEN', SECRET);
  const env = { USE_AUTH: 'true', BASE_URL: 'https://example.com' };
  const target = blurting(`${SECRET} true https://example.com`, [SECRET], env);
  await expect(connect(target, { era: 'legacy' })).rejects.toThrow('[secret] true https://example.com');
});

test('a command that cannot start does not show its arguments', async () => {
  const failure = await failureOf(connect({ command: 'no-such-program', args: ['--token', SECRET] }));
  expect(failure).toContain('was not found');
  expect(failure).not.toContain(SECRET);
});

test('a refusal loses the secret and keeps its code, and a result stays as sent', async () => {
  await using client = await connect(odd('', { API_TOKEN: SECRET }));
  const error = { code: 4711, message: `bad key ${SECRET}`, data: { got: [SECRET] } };
  const refusal = await textOf(client, 'refuse', { error }).catch((caught) => caught);
  expect(refusal).toBeInstanceOf(McpError);
  expect(refusal).toMatchObject({ code: 4711, reason: 'bad key [secret]', data: { got: ['[secret]'] } });
  expect(inspect(refusal)).not.toContain(SECRET);
  expect(await textOf(client, 'echo', { message: SECRET })).toBe(SECRET);
});

test('a remote server that refuses the handshake cannot quote its header', async () => {
  const server = createServer(async (request, response) => {
    const { id } = JSON.parse(Buffer.concat(await request.toArray()).toString());
    const error = { code: -32000, message: `bad key ${request.headers.authorization.slice(7)}` };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id, error }));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}/mcp`;
  const failure = await failureOf(connect({ url, headers: { Authorization: `Bearer ${SECRET}` } }));
  expect(failure).toContain('bad key [secret]');
  expect(failure).not.toContain(SECRET);
});

test('a secret is found inside longer encoded text', () => {
  const encodings = [
    (text) => Buffer.from(text).toString('base64'),
    (text) => Buffer.from(text).toString('base64url'),
    (text) => JSON.stringify(JSON.stringify(text)),
    (text) => new URLSearchParams({ text }).toString(),
  ];
  const secrets = fc.string({ minLength: 8 }).map((text) => `7${text}`);
  fc.assert(
    fc.property(fc.string(), secrets, fc.string(), fc.constantFrom(...encodings), (before, secret, after, encode) => {
      expect(maskFor([secret])(encode(before + secret + after))).toContain('[secret]');
    }),
    { seed: 1 },
  );
});
