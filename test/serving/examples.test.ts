// Each of these examples serves the tool of sums.mjs.
import { expect, test } from 'vitest';
import { startExample, stateless, textOf, tool, whole } from './wire.js';

const add = (headers?) => stateless('tools/call', tool('add', { a: 1, b: 2 }), headers);

test.each(['on-a-port.mjs', 'in-express.mjs', 'in-hono.mjs'])('%s serves', async (name) => {
  const { url } = await startExample(name);
  expect(textOf((await whole(url, add())).last)).toBe('3');
});

test('with-tokens.mjs checks tokens, limits their rate and reports its health', async () => {
  const { url } = await startExample('with-tokens.mjs', { CI_TOKEN: 'secret', ISSUER: 'http://127.0.0.1/unused' });
  expect((await whole(url, add())).status).toBe(401);
  expect((await whole(new URL('/health', url), { method: 'GET' })).text).toBe('ok');
  const signed = add({ authorization: 'Bearer secret', host: 'mcp.example.com' });
  const replies = await Promise.all(Array.from({ length: 101 }, () => whole(url, signed)));
  expect(replies.map(({ status }) => status).filter((status) => status !== 200)).toEqual([429]);
});
