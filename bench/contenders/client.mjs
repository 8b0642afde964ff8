// Arguments: a library, a target as JSON, and the work. Prints the figure.
import { spawn } from 'node:child_process';
import { request } from 'node:http';
import { driveStdio, MODERN } from '../lib/drivers.mjs';
import { rateOf } from '../lib/rate.mjs';
import { median } from '../lib/report.mjs';
import { connectWith } from './connect.mjs';

async function bare({ url, command, args }) {
  if (!url) {
    const add = await driveStdio(spawn(command, args), MODERN);
    return { callTool: (call) => add(call.arguments.a, call.arguments.b) };
  }
  const callTool = (params) =>
    new Promise((resolve) => {
      request(url, { method: 'POST' }, (response) =>
        response.on('data', (body) => resolve(JSON.parse(body).result)),
      ).end(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }));
    });
  return { callTool };
}

async function timeOfLargeResult(client, bytes) {
  const times = [];
  for (let run = 0; run < 9; run++) {
    const started = performance.now();
    const { content } = await client.callTool({ name: 'big', arguments: { a: bytes, b: 0 } });
    times.push(performance.now() - started);
    if (content[0].text.length !== bytes) throw new Error('The result is not whole');
  }
  return median(times);
}

const [library, target, work] = process.argv.slice(2);
const { lanes, bytes } = JSON.parse(work);
const client = await (connectWith[library] ?? bare)(JSON.parse(target));
const add = (a, b) => client.callTool({ name: 'add', arguments: { a, b } });
console.log(bytes ? await timeOfLargeResult(client, bytes) : await rateOf(lanes, add));
await client.close?.();
process.exit(0);
