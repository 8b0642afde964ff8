// What must hold of each reader, whatever it is fed. run.mjs bundles this with the source and caps its memory.
import assert from 'node:assert/strict';
import { connect } from 'node:net';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { readEvents } from '../../src/platform/event-stream.ts';
import { parseJson, stringifyJson } from '../../src/platform/json.ts';
import { LineReader } from '../../src/rpc/lines.ts';
import { workshop } from '../fixtures/workshop.mjs';
import { cuts, damage, edits, payload, split } from './inputs.mjs';

const [numRuns, seed, maxRssMegabytes] = process.argv.slice(2).map(Number);
const LIMIT = 60_000;
const text = fc.oneof(
  fc.json({ maxDepth: 3, stringUnit: 'grapheme' }),
  payload.map((value) => JSON.stringify(value)),
);

async function check(name, ...property) {
  const judge = property.pop();
  await fc.assert(
    fc.asyncProperty(...property, async (...input) => void (await judge(...input))),
    { numRuns, seed, timeout: 30_000 },
  );
  console.log(`${name}: ${numRuns} inputs`);
}

function readLines(chunks, maxBytes) {
  const lines = [];
  const reader = new LineReader(maxBytes, { onLine: (line) => lines.push(line), onOversize: () => lines.push(null) });
  for (const chunk of chunks) reader.push(chunk);
  reader.end();
  return lines;
}

async function eventsOf(chunks) {
  const events = [];
  const stream = Readable.from(chunks, { objectMode: false });
  await readEvents(stream, { onEvent: ({ data }) => events.push(data), maxBytes: LIMIT });
  return events;
}

/** A gigabyte that never ends a line: far more than the memory cap. */
function* endless(start) {
  yield Buffer.from(start);
  for (let count = 0; count < 16_384; count++) yield Buffer.alloc(65_536, 'x');
}

await check('lines', fc.array(text), edits, cuts, fc.nat(400), (lines, changes, places, maxBytes) => {
  const bytes = damage(lines.join('\n'), changes);
  const expected = bytes
    .toString('latin1')
    .split('\n')
    .map((line) => (line.length > maxBytes ? null : Buffer.from(line, 'latin1').toString().trim()));
  assert.deepEqual(
    readLines(split(bytes, places), maxBytes),
    expected.filter((line) => line !== ''),
  );
});
assert.deepEqual(readLines(endless('{'), LIMIT), [null]);

await check('events', fc.array(text), edits, cuts, async (values, changes, places) => {
  const clean = values.map((data, index) => `data: ${data}${index % 2 ? '\r\n\r\n' : '\n\n'}`).join('');
  assert.deepEqual(await eventsOf(split(Buffer.from(clean), places)), values);
  const bytes = damage(clean, changes);
  if (bytes.length < LIMIT) assert.deepEqual(await eventsOf(split(bytes, places)), await eventsOf([bytes]));
  else await eventsOf(split(bytes, places)).catch((error) => assert.equal(error.code, 'limit'));
});
await assert.rejects(eventsOf(endless('data: ')), { code: 'limit' });

await check('json', text, edits, fc.bigInt(), (clean, changes, integer) => {
  assert.equal(stringifyJson(parseJson(`[${clean},${integer}]`)[1]), `${integer}`);
  const damaged = damage(clean, changes).toString();
  let value;
  try {
    value = parseJson(damaged);
  } catch (error) {
    assert(error instanceof SyntaxError);
    if (!/maxDepth|digits/.test(error.message)) assert.throws(() => JSON.parse(damaged));
    return;
  }
  const rounded = JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? Number(item) : item));
  assert.equal(rounded, JSON.stringify(JSON.parse(damaged)));
});

const serving = await workshop().server.serve({
  port: 0,
  maxMessageBytes: LIMIT,
  maxSessions: 100,
  maxReplayBytes: 1e6,
});

/** Sends bytes in pieces, and resolves to the start of the answer, or to nothing if the server hangs up. */
function exchange(chunks, halfClose) {
  return new Promise((resolve) => {
    const socket = connect({ port: new URL(serving.url).port, host: '127.0.0.1', noDelay: true });
    socket.on('error', () => {}).on('close', () => resolve(''));
    socket.once('data', (data) => {
      resolve(data.toString());
      socket.resetAndDestroy();
    });
    for (const chunk of chunks) socket.write(chunk);
    if (halfClose) socket.end();
  });
}

function requestBytes(line, headers, body) {
  const all = { host: 'localhost', 'content-type': 'application/json', 'content-length': body.length, ...headers };
  const head = Object.entries(all).map(([name, value]) => (value === undefined ? '' : `${name}: ${value}\r\n`));
  return Buffer.concat([Buffer.from(`${line} HTTP/1.1\r\n${head.join('')}\r\n`), body]);
}

async function openSession() {
  const hello = { jsonrpc: '2.0', id: 0, method: 'initialize', params: { protocolVersion: '2025-03-26' } };
  const answer = await exchange([requestBytes('POST /mcp', {}, Buffer.from(JSON.stringify(hello)))]);
  return /mcp-session-id: (\S+)/.exec(answer)[1];
}

const line = fc.oneof(
  { weight: 8, arbitrary: fc.constant('POST /mcp') },
  { weight: 1, arbitrary: fc.constantFrom('GET /mcp', 'DELETE /mcp', 'GET /sse', 'POST /sse?sessionId=%', 'PUT //') },
);
const lastEventId = fc.option(fc.stringMatching(/^\w{1,3}\.\w\.\w{0,8}\.\d$/), { nil: undefined });
const where = fc.constantFrom('nowhere', 'nowhere', 'body', 'anywhere');
const statuses = {};
let session = await openSession();

await check(
  'http',
  line,
  payload,
  lastEventId,
  where,
  edits,
  cuts,
  async (first, value, eventId, part, changes, places) => {
    const token = (field) => (typeof field === 'string' && /^[!-~]+$/.test(field) ? field : undefined);
    const headers = value.params?._meta?.['io.modelcontextprotocol/protocolVersion']
      ? {
          'mcp-protocol-version': '2026-07-28',
          'mcp-method': token(value.method),
          'mcp-name': token(value.params.name),
        }
      : { 'mcp-session-id': session, 'last-event-id': eventId };
    const request = requestBytes(first, headers, damage(JSON.stringify(value), part === 'body' ? changes : []));
    // A damaged head may leave the server rightly waiting for more, so that request is ended.
    const broken = part === 'anywhere';
    const status = (await exchange(split(damage(request, broken ? changes : []), places), broken)).slice(9, 12);
    assert.match(status, broken ? /^([24]\d\d|)$/ : /^[24]\d\d$/);
    statuses[status || 'none'] = (statuses[status || 'none'] ?? 0) + 1;
    if (first === 'DELETE /mcp' || status === '404') session = await openSession();
  },
);
console.log('statuses:', JSON.stringify(statuses));

while (serving.stats().streams + serving.stats().inFlight > 0) await new Promise((resolve) => setTimeout(resolve, 10));
await serving.close();
assert.equal({}.polluted, undefined);
const peak = Math.round(process.resourceUsage().maxRSS / 1024);
assert(peak < maxRssMegabytes, `Peak memory was ${peak} MB`);
console.log(`no crash or hang with seed ${seed}; peak memory ${peak} MB`);
