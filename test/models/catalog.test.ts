// Puts a catalogue of real tools through every provider's rules. It needs a file with one MCP tool a line, each
// with its `server`:  TOOL_CATALOG=tools.jsonl npx vitest run test/models/catalog
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseJson } from '../../src/platform/json.js';
import { mockProviders } from '../support/strict-model.js';
import { answered, mocked, run, user } from './helpers.js';

const path = process.env.TOOL_CATALOG;
const BATCH = 128;

test.runIf(path).each(mockProviders)(
  '%s accepts every tool, and calls each by its real name and keys',
  async (provider) => {
    const lines = readFileSync(path, 'utf8').trim().split('\n');
    const catalog = lines
      .map((line) => parseJson(line))
      .map((tool) => ({ ...tool, name: `${tool.server}__${tool.name}` }));
    const everyKey = (schema) => Object.fromEntries(Object.keys(schema.properties ?? {}).map((key) => [key, 1]));
    const { model, mock } = await mocked(provider, ({ tools, round }) =>
      round > 1 ? 'Done' : { calls: tools.map(({ name, schema }) => ({ name, arguments: everyKey(schema) })) },
    );
    for (let start = 0; start < catalog.length; start += BATCH) {
      const tools = catalog.slice(start, start + BATCH);
      const reply = await run(model, { tools });
      expect(reply.of('warning')).toEqual([]);
      expect(reply.message.toolCalls).toMatchObject(
        tools.map(({ name, inputSchema }) => ({ name, arguments: everyKey(inputSchema) })),
      );
      await run(model, { tools, messages: [user('Hi'), ...answered(reply.message)] });
    }
    expect(mock.refusals).toEqual([]);
  },
);
