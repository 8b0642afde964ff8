// The soak in small: what a caller leaves behind must go with it.
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { openSession, rpc, send, stateless, until } from '../serving/wire.js';
import { fixture } from '../support/command.js';
import { bearer, CAPABILITIES, stage, startGateway } from './helpers.js';

const CALLERS = 100;

/** Each gives the stream that it holds open, if any. */
const ARRIVALS = {
  async 'a subscription'({ url }, text) {
    const notifications = { toolsListChanged: true, resourceSubscriptions: [`page://${text}`] };
    const stream = await send(url, stateless('subscriptions/listen', { notifications }, bearer()));
    await until(() => stream.messages[0]?.params.notifications.resourceSubscriptions);
    return stream;
  },
  async 'a question'({ raw }, text) {
    const _meta = { [CAPABILITIES]: { elicitation: {} } };
    const { last } = await raw('tools/call', { name: 'ask', arguments: { text }, _meta });
    expect(last.result.resultType).toBe('input_required');
  },
  async 'a session'({ url }, text) {
    const session = await openSession(url, { headers: bearer() });
    const stream = await session.listen();
    await session.post(rpc(1, 'resources/subscribe', { uri: `page://${text}` }));
    return stream;
  },
};

test.each([
  ['a subscription', 'modern'],
  ['a subscription', 'legacy'],
  ['a question', 'modern'],
  ['a session', 'legacy'],
])('callers that vanish from %s with a %s server leave nothing behind', async (kind, era) => {
  const gateway = await startGateway(
    { one: stage().local(era) },
    {
      gateway: { questionTimeout: '500ms', sessionIdleTimeout: '1s', maxReplayBytes: 1 },
      env: { NODE_OPTIONS: `--import ${pathToFileURL(fixture('count-objects.mjs'))}` },
    },
  );
  let counted = 0;
  function countObjects() {
    const at = counted++;
    gateway.child.kill('SIGUSR2');
    return until(() => gateway.output.stderr.match(/(?<=^objects: )\d+(?=\n)/gm)?.[at]).then(Number);
  }
  async function objectsAfterWave() {
    const arrivals = Array.from({ length: CALLERS }, (_, at) => ARRIVALS[kind](gateway, `${counted}-${at}`));
    const streams = await Promise.all(arrivals);
    // Clean-up that hangs on a weak reference is lost only if a collection comes while the caller is there.
    await countObjects();
    for (const stream of streams) stream?.drop();
    const gone = /_sessions 0\n.*_streams 0\n.*_questions_pending 0\n/s;
    await until(async () => gone.test(await gateway.metrics()));
    return countObjects();
  }
  // Node's own pools grow with the busiest moment so far, and soon stop. A leak grows with every wave.
  let [objects, growth] = [await objectsAfterWave(), Infinity];
  for (let wave = 0; wave < 5 && growth >= CALLERS; wave++) {
    growth = (await objectsAfterWave()) - objects;
    objects += growth;
  }
  expect(growth).toBeLessThan(CALLERS);
});
