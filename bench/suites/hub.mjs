// Many servers at the cost of one. --catalog takes real tool lists: JSON Lines with `server`, `name`, `description`
// and `inputSchema`. Without it, the lists are made up.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startInstantModel } from '../lib/instant-model.mjs';
import { benchPath, cli, runNode, scratch, writeConfig } from '../lib/processes.mjs';
import { wholeProcess } from '../lib/whole-process.mjs';

const madeUp = Array.from({ length: 560 }, (_, index) => ({
  server: `server-${index % 70}`,
  name: `tool_${index}`,
  description: `Does job ${index}. `.repeat(12),
  inputSchema: { type: 'object', properties: { query: { type: 'string', description: 'What to look for' } } },
}));

export default async function* races({ catalog }) {
  const tools = catalog ? readFileSync(catalog, 'utf8').trim().split('\n').map(JSON.parse) : madeUp;
  const STARTS = join(scratch, 'starts');
  const servers = [...new Set(tools.map(({ server }) => server))].map((server, index) => {
    const TOOLS = join(scratch, `tools-${index}.json`);
    writeFileSync(TOOLS, JSON.stringify({ tools: tools.filter((tool) => tool.server === server) }));
    return [
      server,
      { command: process.execPath, args: [benchPath('../test/fixtures/odd-server.mjs')], env: { TOOLS, STARTS } },
    ];
  });
  const all = writeConfig('all', Object.fromEntries(servers));
  const one = writeConfig('one', Object.fromEntries(servers.slice(0, 1)));
  const { time } = await runNode([cli, 'list', '--config', all]);
  writeFileSync(STARTS, '');

  const model = await startInstantModel(0);
  const ask = (config) =>
    wholeProcess(
      [cli, 'ask', 'Hello', '--config', config, '--base-url', model.url, '--model', 'instant'],
      model.answer,
    );
  yield {
    title: `\`ask\` with ${servers.length} servers and ${tools.length} tools, lists cached`,
    unit: 'ms',
    contenders: { 'tooldock, one server': ask(one), tooldock: ask(all) },
    goals: [['times the speed with one server', 0.5, (f) => f['tooldock, one server'].value / f.tooldock.value]],
  };
  if (readFileSync(STARTS, 'utf8') !== '') throw new Error('A server was started, though its lists were cached');
  console.log(`No process started. The request has ${model.lastRequest.length} characters.`);
  console.log(`Filling the cache with \`list\` took ${(time / 1000).toFixed(1)} s.\n`);
}
