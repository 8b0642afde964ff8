import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { createLocalModel, localModelStatus } from '../../src/models/local/index.js';
import { ensureWeights, weightsPath } from '../../src/models/local/weights.js';
import { runCommand, scratch } from '../support/command.js';

const content = randomBytes(300_000);
const file = { name: 'm.gguf', bytes: content.length, sha256: createHash('sha256').update(content).digest('hex') };
const weightsNamed = (name) => ({ id: randomUUID(), name, repository: `org/${name}`, revision: 'main', files: [file] });
const isWhole = (weights) => readFileSync(weightsPath(weights)).equals(content);

function serveRange(request, response) {
  const start = Number(/\d+/.exec(request.headers.range ?? '0')[0]);
  response.writeHead(start ? 206 : 200).end(content.subarray(start));
}

const servePart = (response, then?) =>
  response.writeHead(200, { 'content-length': content.length }).write(content.subarray(0, 1000), then);

async function startHub(answer = serveRange) {
  const requests = [];
  const server = createServer((request, response) => answer(request, response, requests.push(request)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, env: { HF_ENDPOINT: `http://127.0.0.1:${server.address().port}/mirror/` } };
}

test('downloads from HF_ENDPOINT once, with progress', async () => {
  const { env, requests } = await startHub();
  const weights = weightsNamed('A');
  const progress = [];
  for (const _ of [1, 2]) await ensureWeights([weights], { env, onDownload: (step) => progress.push(step) });
  expect(requests.map(({ url }) => url)).toEqual(['/mirror/org/A/resolve/main/m.gguf']);
  expect(progress[0]).toEqual({ what: 'A', received: 0, total: content.length });
  expect(progress.at(-1).received).toBe(content.length);
  expect(isWhole(weights)).toBe(true);
});

test('follows a redirect to another host', async () => {
  const store = await startHub();
  const { env } = await startHub((_, response) => response.writeHead(302, { location: store.env.HF_ENDPOINT }).end());
  const weights = weightsNamed('A');
  await ensureWeights([weights], { env });
  expect(isWhole(weights)).toBe(true);
});

test('two downloads at once fetch the file once', async () => {
  const { env, requests } = await startHub((...exchange) => setTimeout(serveRange, 200, ...exchange));
  const weights = weightsNamed('A');
  await Promise.all([ensureWeights([weights], { env }), ensureWeights([weights], { env })]);
  expect(requests).toHaveLength(1);
  expect(isWhole(weights)).toBe(true);
});

test.each([
  ['honours', serveRange],
  ['ignores', (_, response) => response.end(content)],
])('an interrupted download is finished by the next, if the hub %s ranges', async (_, serveRest) => {
  const { env, requests } = await startHub((request, response, count) =>
    count === 1 ? servePart(response) : serveRest(request, response),
  );
  const weights = weightsNamed('A');
  const stop = new AbortController();
  const onDownload = ({ received }) => received === 1000 && stop.abort();
  await expect(ensureWeights([weights], { env, onDownload, signal: stop.signal })).rejects.toMatchObject({
    name: 'AbortError',
  });
  expect(existsSync(weightsPath(weights))).toBe(false);
  await ensureWeights([weights], { env });
  expect(requests[1].headers.range).toBe('bytes=1000-');
  expect(isWhole(weights)).toBe(true);
});

test('a dropped connection is taken up again', async () => {
  const { env } = await startHub((request, response, count) =>
    count === 1 ? servePart(response, () => response.destroy()) : serveRange(request, response),
  );
  const weights = weightsNamed('A');
  await ensureWeights([weights], { env });
  expect(isWhole(weights)).toBe(true);
});

test('a wrong file is discarded', async () => {
  const { env } = await startHub((request, response, count) =>
    count === 1 ? response.end('<html>Sign in</html>') : serveRange(request, response),
  );
  const weights = weightsNamed('A');
  await expect(ensureWeights([weights], { env })).rejects.toThrow(/SHA-256 differs.*HF_ENDPOINT/);
  await ensureWeights([weights], { env });
  expect(isWhole(weights)).toBe(true);
});

test('falls to the next model when the hub refuses one, says so, and then asks no more', async () => {
  const { env, requests } = await startHub((request, response) =>
    request.url.includes('/A/') ? response.writeHead(403).end() : serveRange(request, response),
  );
  const ranked = [weightsNamed('A'), weightsNamed('B')];
  const { weights, notice } = await ensureWeights(ranked, { env });
  expect(weights.name).toBe('B');
  expect(notice).toMatch(/^Using B, since A is not available \(.* answered 403\)/);
  expect((await ensureWeights(ranked, { env })).weights.name).toBe('B');
  expect(requests).toHaveLength(2);
  await expect(ensureWeights([ranked[0]], { env })).rejects.toThrow(/A is not available.*local\/PATH.gguf/);
});

test('a passing failure does not settle for a lesser model', async () => {
  const { env, requests } = await startHub((_, response) => response.writeHead(503).end());
  await expect(ensureWeights([weightsNamed('A'), weightsNamed('B')], { env })).rejects.toThrow(/503.*HF_ENDPOINT/);
  expect(requests.filter(({ url }) => url.includes('/B/'))).toEqual([]);
});

test('wrong settings and paths are named before anything is fetched', async () => {
  const { env } = await startHub();
  await expect(createLocalModel('missing.gguf', { env })).rejects.toThrow(/no model file .*missing\.gguf/);
  await expect(createLocalModel(undefined, { env: { ...env, TOOLDOCK_LOCAL_CONTEXT: '8k' } })).rejects.toThrow(
    /TOOLDOCK_LOCAL_CONTEXT/,
  );
  await expect(ensureWeights([weightsNamed('A')], { env: { HF_ENDPOINT: 'mirror' } })).rejects.toThrow(
    /HF_ENDPOINT must/,
  );
  expect(localModelStatus()).toEqual({ ready: false, name: 'Qwen3 1.7B', downloadBytes: 1_884_426_016 });
});

test.skipIf(process.platform === 'win32')('says so when npm is missing', async () => {
  const { env } = await startHub();
  const { status, stderr } = await runCommand(['ask', 'hi', '--model', 'local'], { env: { ...env, PATH: scratch() } });
  expect(stderr).toContain('npm is not on the PATH');
  expect(status).toBe(1);
});
