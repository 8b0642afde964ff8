import { request } from 'node:http';
import { afterAll, expect, test } from 'vitest';
import { runCommand } from '../support/command.js';
import { startInspector } from '../support/inspector.js';

const ui = await startInspector(['greeter', '--max-upload-bytes', '2000']);
afterAll(() => ui.close());
const bearer = { authorization: `Bearer ${ui.token}` };

/** Unlike `fetch`, this sends the path and the Host header as they are. */
function send(path, { method = 'POST', headers = {}, body = '{}' } = {}) {
  return new Promise((resolve, reject) => {
    const outgoing = request(ui.url.origin, { path, method, headers }, async (response) => {
      resolve({ status: response.statusCode, headers: response.headers, text: (await response.toArray()).join('') });
    });
    outgoing.on('error', reject).end(method === 'POST' ? body : undefined);
  });
}

test('it listens on loopback, with a new token for each launch', async () => {
  await using other = await startInspector(['greeter']);
  expect(ui.url.href).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[\da-f]{48}$/);
  expect(other.token).not.toBe(ui.token);
  expect((await send('/api/providers', { headers: { authorization: `Bearer ${other.token}` } })).status).toBe(401);
});

test('without the token, only the files of the page are served, and they hold no data', async () => {
  for (const path of ['/api/watch', '/api/request', '/api/traceRows', '/api/ask', '/api/enter', '/api/new', '/x']) {
    for (const method of ['GET', 'POST', 'OPTIONS']) expect((await send(path, { method })).status).toBe(401);
  }
  expect((await send(`/api/providers?token=${ui.token}`)).status).toBe(401);
  expect((await send('/api/providers', { headers: { cookie: `token=${ui.token}` } })).status).toBe(401);
  expect((await send('/api/providers', { headers: bearer })).text).toContain('deepseek');
  for (const path of ['/', '/page.js', '/page.css']) {
    const { status, text } = await send(path, { method: 'GET' });
    expect(status).toBe(200);
    expect(text).not.toMatch(new RegExp(`${ui.token}|greeter`));
  }
});

test.each([
  { host: 'evil.example' },
  { host: '127.0.0.1.evil.example' },
  { origin: 'https://evil.example' },
  { origin: 'null' },
  { origin: 'http://127.0.0.1:1' },
])('%o is refused, even with the token', async (headers) => {
  const api = await send('/api/providers', { headers: { ...bearer, ...headers } });
  expect(api.status).toBe(403);
  expect(api.headers['access-control-allow-origin']).toBeUndefined();
  expect((await send('/', { method: 'GET', headers })).status).toBe(403);
});

test('the content policy allows nothing inline, remote or framed', async () => {
  const { headers } = await send('/', { method: 'GET' });
  expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  expect(headers['content-security-policy']).not.toMatch(/unsafe|http|\*/);
  expect(headers).toMatchObject({ 'referrer-policy': 'no-referrer', 'x-content-type-options': 'nosniff' });
});

test('no other file and no other function can be reached', async () => {
  for (const path of ['/../cli.js', '/..%2fcli.js', '/api/providers']) {
    expect((await send(path, { method: 'GET', headers: bearer })).status).toBe(404);
  }
  expect((await send('/api/constructor', { headers: bearer })).status).toBe(404);
});

test('a bad or oversized body is refused with its cause, and the next request works', async () => {
  expect(await send('/api/restart', { headers: bearer, body: '{' })).toMatchObject({ status: 400 });
  expect(await send('/api/restart', { headers: bearer, body: '[]' })).toMatchObject({ status: 400 });
  await expect(ui.act('openRecording', { name: 'a', text: 'x'.repeat(500_000) })).rejects.toThrow('--max-upload-bytes');
  await expect(ui.act('restart', { server: 'greter' })).rejects.toThrow('Did you mean "greeter"');
});

test('a port that is taken or is no port ends the command with the reason', async () => {
  const [taken, wrong] = await Promise.all(
    [ui.url.port, '70000'].map((port) => runCommand(['ui', 'greeter', '--no-open', '--port', port])),
  );
  expect(taken).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('in use') });
  expect(wrong).toMatchObject({ status: 2, stderr: expect.stringContaining('0 to 65535') });
});
