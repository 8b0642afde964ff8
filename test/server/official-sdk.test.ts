import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fixture, root, runNode } from '../support/command.js';
import { officialClient } from '../support/official-clients.js';

/** Everything that a client can see of the fixture. */
async function observe(version, library) {
  const onElicit = () => ({ action: 'accept', content: { sure: true } });
  const client = await officialClient(version, [fixture('sdk-style-server.mjs'), String(version), library], {
    onElicit,
  });
  const call = async (name, args = {}, options = {}) => {
    const rest = version === 1 ? [undefined, options] : [options];
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: args }, ...rest);
    return isError ? 'tool error' : { content, structuredContent };
  };
  const complete = async (ref, name) =>
    (await client.complete({ ref, argument: { name, value: 't' }, context: { arguments: { tone: 'dry' } } }))
      .completion;
  const { tools } = await client.listTools();
  const progress = [];
  return {
    instructions: client.getInstructions(),
    tools: tools.map(({ name, title, description, annotations, _meta, inputSchema: { properties, required } }) => {
      return { name, title, description, annotations, _meta, properties, required };
    }),
    price: await call('price', { count: 2 }),
    badPrice: await call('price', { count: 0 }),
    reveal: await call('reveal', {}, { onprogress: (update) => progress.push(update.progress) }),
    progress,
    hidden: await call('hidden'),
    ask: await call('ask'),
    shorthands: version === 1 && [await call('double', { n: 2 }), await call('empty'), await call('flagged')],
    resources: (await client.listResources()).resources,
    templates: (await client.listResourceTemplates()).resourceTemplates,
    terms: (await client.readResource({ uri: 'shop://terms' })).contents,
    item: (await client.readResource({ uri: 'shop://items/7' })).contents,
    ids: await complete({ type: 'ref/resource', uri: 'shop://items/{id}' }, 'id'),
    prompts: (await client.listPrompts()).prompts,
    review: (await client.getPrompt({ name: 'review', arguments: { item: 'tea' } })).messages,
    items: await complete({ type: 'ref/prompt', name: 'review' }, 'item'),
  };
}

test.each([1, 2])('a server for the official SDK v%i behaves the same after changing its import', async (version) => {
  const [official, ours] = await Promise.all([observe(version, 'official'), observe(version, 'tooldock')]);
  expect({ ...ours, progress: [] }).toEqual({ ...official, progress: [] });
  expect(ours).toMatchObject({
    price: { structuredContent: { total: 6 } },
    ask: { content: [{ text: 'sure: true' }] },
  });
  expect(ours.progress).toEqual([1]);
});

test("handlers' arguments are inferred from every kind of schema", async () => {
  const options = [
    '--ignoreConfig',
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--types',
    'node',
  ];
  const args = [
    join(root, 'node_modules/typescript/bin/tsc'),
    ...options,
    '--resolveJsonModule',
    '--lib',
    'es2023,esnext.disposable',
    fixture('inferred-arguments.ts'),
  ];
  expect(await runNode(args, { cwd: root })).toMatchObject({ status: 0, stdout: '' });
});
