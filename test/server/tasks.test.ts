import { setTimeout as sleep } from 'node:timers/promises';
import { McpError, MemoryState } from 'tooldock/server';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { answering, newServer, send, start, textOf } from './helpers.js';

/** Two replicas with one tool, which starts a task and then does `work`. */
function replicas(work, options = {}) {
  const shared = new MemoryState();
  // The first replica's own line to the state, so that a test can cut it.
  const line = { up: true };
  const through = new Proxy(shared, {
    get:
      (state, name) =>
      (...args) =>
        line.up ? state[name](...args) : Promise.reject(new Error('cut off')),
  });
  const [a, b] = [through, shared].map((shared) => newServer({ ...options, shared }));
  a.registerTool('job', {}, async (context) => work(context, await context.startTask()));
  const begin = async (caller?) => {
    const { taskId } = await send(a, 'tools/call', { name: 'job' }, caller);
    const get = () => send(b, 'tasks/get', { taskId }, caller);
    const until = async (status) => {
      await expect.poll(async () => (await get()).status).toBe(status);
      return get();
    };
    return { taskId, get, until };
  };
  return { a, b, line, begin };
}
const forever = () => new Promise(() => {});
const ask = (context) => context.elicit({ message: 'Name?', requestedSchema: { name: z.string() } });

test('a task outlives its request, shows progress, and is read on another replica', async () => {
  let finish;
  const { a, b } = replicas(async ({ progress, signal }) => {
    progress(1, 4);
    await new Promise((resolve) => {
      finish = resolve;
    });
    return { aborted: signal.aborted, id: 2n ** 60n };
  });
  const { result, exchange } = start(a, 'tools/call', { name: 'job' });
  const { taskId, resultType } = await result;
  expect(resultType).toBe('task');
  exchange.cancel();
  const get = () => send(b, 'tasks/get', { taskId });
  await expect.poll(get).toMatchObject({ status: 'working', statusMessage: '1 of 4' });
  finish();
  await expect
    .poll(get)
    .toMatchObject({ status: 'completed', result: { structuredContent: { aborted: false, id: 2n ** 60n } } });
});

test('a client without tasks simply waits, unless a task is required', async () => {
  const { a } = replicas((_context, isTask) => isTask);
  a.registerTool('must', {}, ({ startTask }) => startTask({ required: true }));
  const plain = { capabilities: {} };
  expect(textOf(await send(a, 'tools/call', { name: 'job' }, plain))).toBe('false');
  await expect(send(a, 'tools/call', { name: 'must' }, plain)).rejects.toMatchObject({ code: -32021 });
  await expect(send(a, 'tasks/get', { taskId: 'x' }, plain)).rejects.toMatchObject({ code: -32021 });
});

test("a tool's error completes its task, and a refusal fails it", async () => {
  const broken = await replicas(() => Promise.reject(new Error('oops'))).begin();
  expect((await broken.until('completed')).result.isError).toBe(true);
  const refused = await replicas(() => Promise.reject(new McpError(-32600, 'no'))).begin();
  expect((await refused.until('failed')).error).toEqual({ code: -32600, message: 'no' });
});

test('a result that cannot be stored fails its task', async () => {
  const result = { content: [], _meta: {} };
  result._meta = result;
  const { until } = await replicas(() => result).begin();
  expect((await until('failed')).error.message).toContain('circular');
});

test('a task exists only for its owner', async () => {
  const { b, begin } = replicas(forever);
  const { taskId, get } = await begin({ subject: 'ann' });
  for (const caller of [{ subject: 'bob' }, {}]) {
    for (const method of ['tasks/get', 'tasks/update', 'tasks/cancel']) {
      await expect(send(b, method, { taskId }, caller)).rejects.toThrow('There is no task');
    }
    const { heard } = start(b, 'subscriptions/listen', { notifications: { taskIds: [taskId] } }, caller);
    await expect.poll(() => heard[0]?.params.notifications).toEqual({});
  }
  expect((await get()).status).toBe('working');
});

test('questions are answered through another replica, one at a time, and pushed to listeners', async () => {
  const { b, begin } = replicas(async (context) =>
    (await Promise.all([ask(context), ask(context)])).map(({ content }) => content.name),
  );
  const { taskId, get, until } = await begin();
  const { heard } = start(b, 'subscriptions/listen', { notifications: { taskIds: [taskId] } });
  await expect.poll(async () => Object.keys((await get()).inputRequests ?? {})).toHaveLength(2);
  for (const [index, key] of Object.keys((await get()).inputRequests).entries()) {
    expect((await get()).status).toBe('input_required');
    const inputResponses = { [key]: { action: 'accept', content: { name: `n${index}` } } };
    await send(b, 'tasks/update', { taskId, inputResponses });
  }
  expect(textOf((await until('completed')).result)).toBe('["n0","n1"]');
  await expect.poll(() => heard.at(-1).params.status).toBe('completed');
  expect(heard[0].params.notifications).toEqual({ taskIds: [taskId] });
});

test('a question before the task is a round of the call', async () => {
  const server = newServer();
  server.registerTool('job', {}, async (context) => [(await ask(context)).action, await context.startTask()]);
  const first = await send(server, 'tools/call', { name: 'job' });
  const { taskId } = await send(server, 'tools/call', { name: 'job', ...answering(first, { action: 'decline' }) });
  await expect
    .poll(async () => (await send(server, 'tasks/get', { taskId })).result?.content[0].text)
    .toBe('["decline",true]');
});

test('cancelling on another replica stops the work, and is final', async () => {
  let stopped = false;
  const { b, begin } = replicas(({ signal }) =>
    sleep(60_000, 0, { signal }).catch(() => {
      stopped = true;
    }),
  );
  const { taskId, get } = await begin();
  await send(b, 'tasks/cancel', { taskId });
  await expect.poll(() => stopped).toBe(true);
  expect((await get()).status).toBe('cancelled');
});

test('a task whose replica goes silent fails, and stays failed if the replica returns', async () => {
  let signal;
  const { b, line, begin } = replicas(
    (context) => {
      signal = context.signal;
      return forever();
    },
    { taskLease: 60 },
  );
  const { taskId, until, get } = await begin();
  line.up = false;
  const { heard } = start(b, 'subscriptions/listen', { notifications: { taskIds: [taskId] } });
  await expect.poll(() => heard.at(-1)?.params.status).toBe('failed');
  expect((await until('failed')).error.message).toContain('stopped');
  line.up = true;
  await expect.poll(() => signal.aborted).toBe(true);
  expect((await get()).status).toBe('failed');
});

test('closing a server fails its tasks at once', async () => {
  const { a, begin } = replicas(forever);
  const { get } = await begin();
  await a.close();
  expect(await get()).toMatchObject({ status: 'failed', statusMessage: expect.stringContaining('shut down') });
});

test('each limit names its setting', async () => {
  const unanswered = await replicas(ask, { questionTimeout: 20 }).begin();
  expect((await unanswered.until('failed')).error.message).toContain('questionTimeout');

  const { b, begin } = replicas(forever, { maxTasks: 1 });
  const { taskId } = await begin();
  await expect(begin()).rejects.toThrow('maxTasks');
  await send(b, 'tasks/cancel', { taskId });
  await begin();

  const { get } = await replicas(() => 'done', { taskTtl: 20 }).begin();
  await expect.poll(() => get().catch(String)).toContain('taskTtl');
});
