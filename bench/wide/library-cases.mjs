// Each library's client talks to the same library's server, both fresh processes. The AI SDK has none, and gets SDK v1's.
import { join } from 'node:path';
import Database from 'libsql';
import { benchPath, cli, runNode, scratch } from '../lib/processes.mjs';
import { BYTES, each, MAX_BUFFER, onHttp, onStdio, runJob, TOOL_COUNTS } from './runners.mjs';

const ALL = ['tooldock', 'SDK v1', 'SDK v2'];
/** On stdio SDK v1 takes time quadratic in a message's size. */
const WITHOUT_V1 = ['tooldock', 'SDK v2'];
const WITHOUT_V2 = ['tooldock', 'SDK v1'];
const CALLS = [50, 500];
const OFFERS = [200, 2000];

const stdio = (job, { libraries = ALL, variable, ...more } = {}) =>
  each(libraries, (library) => (size) => {
    const target = { ...onStdio(library, variable && { [variable]: `${size}` }), maxBufferSize: MAX_BUFFER };
    return runJob({ job, library, size, target, ...more });
  });

const http = (job, { libraries = ALL, transport, ...more } = {}) =>
  each(
    libraries,
    (library) => (size) =>
      onHttp(library === 'AI SDK' ? 'SDK v1' : library, {}, (port) => {
        const target = { url: `http://127.0.0.1:${port}/${transport ?? 'mcp'}`, transport };
        return runJob({ job, library, size, target, ...more });
      }),
  );

const homes = new Map();
/** A home whose CRM has `size` customers. The server makes the file; one statement fills it. */
export async function crmHome(size) {
  if (homes.has(size)) return homes.get(size);
  const env = { TOOLDOCK_HOME: join(scratch, `crm-${size}`) };
  await runNode([cli, 'call', 'crm', 'list_customers'], env);
  const database = new Database(join(env.TOOLDOCK_HOME, 'data', 'crm.db'));
  database.exec(`
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < ${size - 1})
    INSERT INTO customers (name, name_key, phone) SELECT 'Customer ' || i, 'customer ' || i, '555' || i FROM n`);
  database.close();
  return homes.set(size, env).get(size);
}

const crm = (job) => ({
  async tooldock(size) {
    const target = { command: process.execPath, args: [benchPath('../dist/servers/crm.js')], env: await crmHome(size) };
    return runJob({ job, library: 'tooldock', size, target });
  },
});

const index = (language) => ({ tooldock: (size) => runJob({ job: 'index', size, language }) });
const offers = (job) => stdio(job, { variable: 'RESOURCES' });

export const libraryCases = [
  ['Calls one at a time, stdio', [1000, 10_000], stdio('calls')],
  ['Calls one at a time, HTTP', CALLS, http('calls')],
  [
    'Calls one at a time, handshake-era HTTP',
    CALLS,
    http('calls', { libraries: [...WITHOUT_V2, 'AI SDK'], era: 'legacy' }),
  ],
  ['Calls one at a time, HTTP+SSE', CALLS, http('calls', { libraries: WITHOUT_V2, transport: 'sse' })],
  ['Progress reports, stdio', [2000, 20_000], stdio('progress')],
  ['Progress reports, HTTP', [2000, 20_000], http('progress')],
  ['Resources, templates and prompts: list each', OFFERS, offers('listOthers')],
  ['Resources: 200 reads', OFFERS, offers('resources')],
  ['Templates: 200 reads', OFFERS, offers('templates')],
  ['Prompts: 200 requests', OFFERS, offers('prompts')],
  ['Tools with zod: start, register, list', TOOL_COUNTS, stdio('start', { variable: 'ZOD_TOOLS' })],
  ['Tools: index and search', TOOL_COUNTS, index('en')],
  ['Tools in Chinese: index and search', TOOL_COUNTS, index('zh')],
  ['Bytes of result, stdio', BYTES, stdio('text', { libraries: WITHOUT_V1 })],
  ['Bytes of result, HTTP', BYTES, http('text')],
  ['Bytes of Chinese result, stdio', BYTES, stdio('text', { libraries: WITHOUT_V1, language: 'zh' })],
  ['Rows of structured result, stdio', [20_000, 200_000], stdio('rows', { libraries: WITHOUT_V1 })],
  ['CRM rows: 200 lookups', [10_000, 100_000], crm('customers')],
  ['CRM rows: page through all', [10_000, 100_000], crm('customerPages')],
];
