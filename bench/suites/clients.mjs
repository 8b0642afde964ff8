import { contender, runNode, withListener } from '../lib/processes.mjs';
import { timesHighestRate, timesLess } from '../lib/report.mjs';

const LIBRARIES = ['tooldock', 'SDK v1', 'SDK v2', 'AI SDK'];
const server = contender('server-bare');

async function run(library, target, work) {
  const { stdout } = await runNode([contender('client'), library, JSON.stringify(target), JSON.stringify(work)]);
  return { value: Number(stdout) };
}

const onStdio = (library, work, env) => () => run(library, { command: process.execPath, args: [server], env }, work);
const onHttp = (library, work, env) => () =>
  withListener(
    (port) => [server, port],
    env,
    (port) => run(library, { url: `http://127.0.0.1:${port}/mcp` }, work),
  );

/** The peers open with the handshake, which is their default and their faster era. */
const contenders = (on, work, more = ['bare loop']) => ({
  ...Object.fromEntries([...LIBRARIES, ...more].map((library) => [library, on(library, work)])),
  'tooldock, handshake era': on('tooldock', work, { ERA: 'legacy' }),
});

export default function* races() {
  yield {
    title: 'Client on stdio: 32 in flight',
    unit: 'calls/s',
    contenders: contenders(onStdio, { lanes: 32 }),
    goals: [timesHighestRate(1.7)],
  };
  yield {
    title: 'Client on stdio: one 8 MB result',
    unit: 'ms',
    contenders: contenders(onStdio, { bytes: 8e6 }, []),
    goals: [timesLess("times SDK v2's speed", 0.8, 'value', 'SDK v2')],
  };
  yield {
    title: 'Client on HTTP: 32 in flight',
    unit: 'calls/s',
    contenders: contenders(onHttp, { lanes: 32 }),
    goals: [timesHighestRate(3)],
  };
}
