import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readEvents } from '../../src/platform/event-stream.js';
import { echo, event, mock, on, open, said, transports } from './mocks.js';

test('events survive any way of cutting their bytes', async () => {
  const line = fc.string({ unit: 'binary' }).map((text) => text.replace(/[\r\n]/g, ''));
  const survives = async (lines, newline, mark, size) => {
    const bytes = Buffer.from(mark + lines.map((data) => `data: ${data}${newline}${newline}`).join(''));
    const chunks = [];
    for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
    const read = [];
    await readEvents(Readable.from(chunks, { objectMode: false }), {
      maxBytes: 1000,
      onEvent: ({ data }) => read.push(data),
    });
    expect(read).toEqual(lines);
  };
  const inputs = [
    fc.array(line),
    fc.constantFrom('\n', '\r\n'),
    fc.constantFrom('', '\uFEFF'),
    fc.integer({ min: 1, max: 9 }),
  ];
  await fc.assert(fc.asyncProperty(...inputs, survives), { seed: 1, numRuns: 200 });
});

test.each(['modern', 'legacy'])('whatever a %s server answers, the call ends and the next one works', async (name) => {
  let reply;
  const garble = (turn) => {
    if (turn.message.params.arguments.text === 'hello') return false;
    const { id } = turn.message;
    const parts = reply.parts.map((part) => (typeof part === 'string' ? part : event({ id, ...part })));
    const body = reply.type === 'application/json' ? parts.join('').replace(/^data: /, '') : parts.join('');
    turn.response.writeHead(reply.status, { 'content-type': reply.type });
    if (reply.cut) turn.response.write(body || ' ', () => turn.response.destroy());
    else turn.response.end(body);
    return true;
  };
  const client = await open((await mock(on('tools/call', garble), transports[name]())).url);
  const fields = {
    result: fc.oneof(fc.jsonValue(), fc.constant(said('x'))),
    error: fc.jsonValue(),
    params: fc.jsonValue(),
  };
  const method = fc.constantFrom(
    'ping',
    'notifications/progress',
    'notifications/message',
    'notifications/cancelled',
    1,
  );
  const replies = fc.record({
    status: fc.constantFrom(200, 200, 200, 202, 400, 404, 500),
    type: fc.constantFrom('application/json', 'text/event-stream', 'text/plain'),
    parts: fc.array(fc.oneof(fc.string(), fc.json(), fc.record({ ...fields, method }, { requiredKeys: [] })), {
      maxLength: 3,
    }),
    cut: fc.boolean(),
  });
  const endures = async (drawn) => {
    reply = drawn;
    const outcome = await client.callTool({ name: 'echo', arguments: {} }).then(
      () => 'answer',
      (error) => error.name,
    );
    expect(['answer', 'LocalError', 'McpError']).toContain(outcome);
    expect(await echo(client)).toBe('hello');
  };
  await fc.assert(fc.asyncProperty(replies, endures), { seed: 1, numRuns: 200 });
});
