// Generators of input for the fuzz run: valid, nearly valid, and far past every limit.
import fc from 'fast-check';

const FRAGMENTS = [
  ...[
    '\n',
    '\r\n',
    '\r',
    '\n\n',
    '\0',
    '"',
    '\\',
    '\\"',
    '\\ud800',
    '{',
    '}',
    '[',
    ']',
    ',',
    ':',
    '\ufeff',
    '中',
    '😀',
  ],
  ...['null', '-', '1e999', '9007199254740993', '"__proto__":{"polluted":1},', 'data:', 'id:', 'retry:', ': '],
  ...['['.repeat(5000), '9'.repeat(5000), '\\'.repeat(5001), 'x'.repeat(70_000), '{"a":'.repeat(3000)],
];
const METHODS = [
  ...['initialize', 'ping', 'server/discover', 'tools/list', 'tools/call', 'prompts/get', 'resources/read'],
  ...['resources/subscribe', 'resources/unsubscribe', 'logging/setLevel', 'completion/complete', 'tasks/get'],
  ...['subscriptions/listen', 'notifications/cancelled', 'notifications/initialized', 'constructor', '__proto__'],
];

const junk = fc.jsonValue({ maxDepth: 2 });
/** One of `values` most of the time, and otherwise anything. */
const mostly = (...values) =>
  fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...values) }, { weight: 1, arbitrary: junk });
const some = (fields) => fc.record(fields, { requiredKeys: [] });

const params = some({
  name: mostly('add', 'echo', 'log', 'locate', 'brief', 'toString'),
  uri: mostly('file:///plan', 'file:///%'),
  arguments: mostly({ a: 1, b: 2 }, { region: 'x' }),
  level: mostly('debug'),
  protocolVersion: mostly('2025-03-26', '2025-11-25'),
  capabilities: junk,
  notifications: mostly({ toolsListChanged: true }),
  requestId: mostly(1),
  _meta: fc.oneof(
    junk,
    fc.record({
      'io.modelcontextprotocol/protocolVersion': mostly('2026-07-28'),
      'io.modelcontextprotocol/clientCapabilities': mostly({}),
      progressToken: junk,
    }),
  ),
});

export const message = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.record({ jsonrpc: mostly('2.0'), id: mostly(1, 'a', undefined), method: mostly(...METHODS), params }),
  },
  { weight: 1, arbitrary: some({ jsonrpc: mostly('2.0'), id: junk, params: junk, result: junk, error: junk }) },
);
export const payload = fc.oneof(
  { weight: 6, arbitrary: message },
  { weight: 1, arbitrary: fc.array(message, { maxLength: 4 }) },
);

const insertion = fc.oneof(
  fc.constantFrom(...FRAGMENTS).map((text) => Buffer.from(text)),
  fc.uint8Array({ maxLength: 4 }),
);
export const edits = fc.array(fc.record({ at: fc.nat(), remove: fc.nat(4), insert: insertion }), { maxLength: 3 });

export function damage(text, changes) {
  return changes.reduce((bytes, { at, remove, insert }) => {
    const start = at % (bytes.length + 1);
    return Buffer.concat([bytes.subarray(0, start), insert, bytes.subarray(start + remove)]);
  }, Buffer.from(text));
}

export const cuts = fc.array(fc.nat(), { maxLength: 8 });

export function split(bytes, places) {
  const ends = [...places.map((at) => at % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end)).filter((part) => part.length > 0);
}
