// Measures tool search: node bench/search.mjs FOLDER
// FOLDER holds tools.jsonl, one MCP tool with an `id` a line, and any number of queries*.jsonl,
// with lines like {"query": "...", "relevant": ["ID"]}.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ToolIndex } from '../dist/index.js';

const LARGE_CATALOG = 5000;
const TIMED_QUERIES = 1000;

const folder = process.argv[2];
if (!folder || !existsSync(join(folder, 'tools.jsonl'))) {
  console.error('Usage: node bench/search.mjs FOLDER, where FOLDER holds tools.jsonl. See docs/search.md.');
  process.exit(2);
}

function readLines(file) {
  const lines = new TextDecoder().decode(readFileSync(join(folder, file))).split('\n');
  return lines.filter((line) => line.trim()).map((line) => JSON.parse(line));
}

function timed(work) {
  const start = performance.now();
  return [work(), performance.now() - start];
}

function printRecall(file, index, queries) {
  const found = queries.map(({ query }) => index.search(query, { limit: 10 }).map((tool) => tool.id));
  const figures = [1, 5, 10].map((top) => {
    const shares = queries.map(
      ({ relevant }, at) => relevant.filter((id) => found[at].slice(0, top).includes(id)).length / relevant.length,
    );
    return `recall@${top} ${(shares.reduce((sum, share) => sum + share) / shares.length).toFixed(3)}`;
  });
  console.log(`${file} (${queries.length} queries): ${figures.join(', ')}`);
}

function printTimes(tools, queries) {
  const copies = Array.from({ length: LARGE_CATALOG }, (_, at) => {
    const tool = tools[at % tools.length];
    return { ...tool, name: `${tool.name}_${at}` };
  });
  const [index, build] = timed(() => new ToolIndex(copies));
  const step = Math.ceil(queries.length / TIMED_QUERIES);
  const times = queries
    .filter((_, at) => at % step === 0)
    .map((query) => timed(() => index.search(query, { limit: 5 }))[1])
    .sort((a, b) => a - b);
  const at = (share) => times[Math.floor(times.length * share)].toFixed(2);
  console.log(
    `${LARGE_CATALOG} tools (copies): built in ${build.toFixed(0)} ms; search ${at(0.5)} ms median, ${at(0.95)} ms p95`,
  );
}

const tools = readLines('tools.jsonl');
const [index, build] = timed(() => new ToolIndex(tools));
console.log(`${tools.length} tools: built in ${build.toFixed(0)} ms`);

const texts = [];
for (const file of readdirSync(folder).filter((name) => /^queries.*\.jsonl$/.test(name))) {
  const queries = readLines(file);
  printRecall(file, index, queries);
  for (const { query } of queries) texts.push(query);
}
// With no queries, the tools' descriptions serve as long ones.
printTimes(tools, texts.length > 0 ? texts : tools.map((tool) => tool.description ?? tool.name));
