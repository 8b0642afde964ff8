import { driveHttp, LEGACY, MODERN } from '../lib/drivers.mjs';
import { benchPath, cli, contender, peakMemory, withListener } from '../lib/processes.mjs';
import { rateOf } from '../lib/rate.mjs';
import { timesHighestRate, timesLess } from '../lib/report.mjs';

const TOKEN = 'bench-token-0123456789abcdef';
const upstream = contender('server-bare');
const proxy = benchPath('node_modules/mcp-proxy/dist/bin/mcp-proxy.mjs');

const through = (argsFor, version) => () =>
  withListener(argsFor, { TOOLDOCK_TOKEN: TOKEN }, async (port, child) => {
    const add = await driveHttp(port, version, 32, `authorization: Bearer ${TOKEN}\r\n`);
    return { value: await rateOf(32, add), memory: peakMemory(child) };
  });

const tooldock = (port) => [cli, 'serve', upstream, '--port', port];
const mcpProxy = (port) => [proxy, '--host', '127.0.0.1', '--port', port, '--', process.execPath, upstream];

export default function* races() {
  yield {
    title: 'Gateway: HTTP in front of a stdio server, 32 connections',
    unit: 'calls/s',
    contenders: {
      tooldock: through(tooldock, MODERN),
      'tooldock, handshake era': through(tooldock, LEGACY),
      'mcp-proxy': through(mcpProxy, MODERN),
      'mcp-proxy, handshake era': through(mcpProxy, LEGACY),
    },
    goals: [timesHighestRate(4), timesLess('times less memory than mcp-proxy', 1.5, 'memory')],
  };
}
