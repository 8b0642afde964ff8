// Questions, tasks, subscriptions and middleware, in a server that keeps notes in memory.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { McpServer, ResourceTemplate } from 'tooldock/server';
import { z } from 'zod';

const server = new McpServer({ name: 'notes', version: '1.0.0' });
const notes = new Map([['shopping', 'Tea and rice']]);
const title = z.string().describe("The note's title");
const uriOf = (title) => `note://${encodeURIComponent(title)}`;

const template = new ResourceTemplate('note://{title}', {
  list: () => ({ resources: [...notes.keys()].map((name) => ({ name, uri: uriOf(name) })) }),
  complete: { title: (typed) => [...notes.keys()].filter((name) => name.startsWith(typed)) },
});
server.registerResource('note', template, { description: 'One note' }, (_uri, { title }) => notes.get(title));

server.registerTool(
  'save',
  { description: 'Save a note', inputSchema: { title, text: z.string().describe('What it says') } },
  async ({ title, text }) => {
    if (!notes.has(title)) server.sendResourceListChanged();
    notes.set(title, text);
    await server.sendResourceUpdated(uriOf(title));
    return 'Saved';
  },
);

server.registerTool('delete', { description: 'Delete a note', inputSchema: { title } }, async ({ title }, context) => {
  const code = await context.once('code', () => randomUUID().slice(0, 4));
  const answer = await context.elicit({
    message: `Type ${code} to delete "${title}"`,
    requestedSchema: { code: z.string() },
  });
  if (answer.content?.code !== code) return 'Kept';
  if (!notes.delete(title)) throw new Error(`There is no note "${title}".`);
  server.sendResourceListChanged();
  return 'Deleted';
});

server.registerTool('count_words', { description: 'Count the words of all notes, slowly' }, async (context) => {
  await context.startTask();
  let words = 0;
  for (const [index, text] of [...notes.values()].entries()) {
    await sleep(100, undefined, { signal: context.signal });
    words += text.split(' ').length;
    context.progress(index + 1, notes.size);
  }
  return { words };
});

server.use(async (request, exchange, next) => {
  const started = performance.now();
  try {
    return await next(request, exchange);
  } finally {
    console.error(`${request.method} took ${Math.round(performance.now() - started)} ms`);
  }
});

await server.serve();
