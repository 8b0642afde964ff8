import { connect } from 'node:net';
import { McpServer } from 'tooldock/server';
import { expect, test } from 'vitest';

test('a client that pipelines cannot make the server hold more than a few responses', async () => {
  const server = new McpServer({ name: 'slow', version: '1' });
  let runs = 0;
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  server.registerTool('work', {}, async () => {
    runs++;
    await released;
    return 'done';
  });
  await using serving = await server.serve({ port: 0 });
  const { host, port } = new URL(serving.url);
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'work', _meta } });
  const request =
    `POST /mcp HTTP/1.1\r\nhost: ${host}\r\ncontent-type: application/json\r\naccept: application/json, text/event-stream\r\n` +
    `mcp-protocol-version: 2026-07-28\r\nmcp-method: tools/call\r\nmcp-name: work\r\ncontent-length: ${body.length}\r\n\r\n${body}`;

  let received = '';
  const socket = connect(Number(port), '127.0.0.1').on('data', (chunk) => {
    received += chunk;
  });
  const statuses = () => [...received.matchAll(/HTTP\/1\.1 (\d+)/g)].map(([, status]) => Number(status));
  socket.write(request.repeat(20));
  await expect.poll(() => runs).toBeGreaterThan(8);
  release();
  await expect.poll(statuses).toEqual([...Array(9).fill(200), ...Array(11).fill(503)]);
  expect(runs).toBe(9);

  socket.write(request.repeat(5));
  await expect.poll(() => statuses().slice(20)).toEqual(Array(5).fill(200));
  socket.destroy();
});
