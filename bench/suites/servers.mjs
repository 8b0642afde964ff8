import { driveHttp, driveStdio, LEGACY, MODERN } from '../lib/drivers.mjs';
import { contender, peakMemory, startNode, stop, withListener } from '../lib/processes.mjs';
import { rateOf } from '../lib/rate.mjs';
import { timesHighestRate, timesLess } from '../lib/report.mjs';

const onStdio = (name, version) => async () => {
  const started = performance.now();
  const child = startNode([contender(`server-${name}`)]);
  try {
    const add = await driveStdio(child, version);
    await add(1, 2);
    const start = performance.now() - started;
    return { value: await rateOf(64, add), memory: peakMemory(child), start };
  } finally {
    await stop(child);
  }
};

const onHttp = (name, version) => () =>
  withListener(
    (port) => [contender(`server-${name}`), port],
    {},
    async (port, child) => ({ value: await rateOf(32, await driveHttp(port, version, 32)), memory: peakMemory(child) }),
  );

export default function* races() {
  yield {
    title: 'Server on stdio: zod-checked `add`, 64 in flight, handshake era',
    unit: 'calls/s',
    contenders: {
      tooldock: onStdio('tooldock', LEGACY),
      tmcp: onStdio('tmcp', LEGACY),
      'SDK v1': onStdio('sdk-v1', LEGACY),
      'SDK v2': onStdio('sdk-v2', LEGACY),
      'bare loop': onStdio('bare', LEGACY),
    },
    goals: [
      timesHighestRate(3),
      timesLess('times less memory than SDK v2', 2, 'memory', 'SDK v2'),
      timesLess("times tmcp's speed of starting", 1, 'start', 'tmcp'),
    ],
  };
  yield {
    title: 'Server on stdio: the same in 2026-07-28',
    unit: 'calls/s',
    contenders: {
      tooldock: onStdio('tooldock', MODERN),
      tmcp: onStdio('tmcp', MODERN),
      'SDK v2': onStdio('sdk-v2', MODERN),
      'bare loop': onStdio('bare', MODERN),
    },
    goals: [timesHighestRate(3)],
  };
  yield {
    title: 'Server on HTTP: 32 connections, each library in its newest era',
    unit: 'calls/s',
    contenders: {
      tooldock: onHttp('tooldock', MODERN),
      'tooldock, handshake era': onHttp('tooldock', LEGACY),
      'mcp-lite': onHttp('mcp-lite', LEGACY),
      tmcp: onHttp('tmcp', MODERN),
      'SDK v1': onHttp('sdk-v1', LEGACY),
      'SDK v2': onHttp('sdk-v2', MODERN),
      'bare loop': onHttp('bare', MODERN),
    },
    goals: [timesHighestRate(2), timesLess('times less memory than SDK v2', 1.5, 'memory', 'SDK v2')],
  };
}
