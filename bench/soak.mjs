// Keeps 1,000 clients on one gateway. Each vanishes without goodbye after a while, and another takes its place.
//   node bench/soak.mjs [SECONDS]     Default 600. Fails if an answer crosses, or if memory grows.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { benchPath, cli, scratch, withListener } from './lib/processes.mjs';

const SECONDS = Number(process.argv[2] ?? 600);
const CLIENTS = 1000;
const TOKENS = 20;
const LIFE = 40_000;
const PAUSE = 10_000;
/** Shorter than the defaults, so that what the vanished leave behind expires many times over during the run. */
const EXPIRY = { sessionIdleTimeout: '30s', questionTimeout: '10s', taskTtl: '30s' };
const MAX_GROWTH = 1.05;
if (!(SECONDS >= 20)) throw new Error('Give the duration in seconds, 20 or more.');

const upstream = (era, settings) => ({
  command: process.execPath,
  args: [benchPath('../test/fixtures/gateway-upstream.mjs'), era],
  ...settings,
});
const tokenOf = (number) => `soak-token-${number % TOKENS}`;
const config = join(scratch, 'soak.json');
const tokens = Object.fromEntries(Array.from({ length: TOKENS }, (_, at) => [`team-${at}`, tokenOf(at)]));
const mcpServers = { modern: upstream('modern'), legacy: upstream('legacy', { maxProcesses: 4 }) };
writeFileSync(config, JSON.stringify({ mcpServers, gateway: { tokens, ...EXPIRY } }));

const seen = {
  vanished: 0,
  midCall: 0,
  midQuestion: 0,
  answers: 0,
  questions: 0,
  notices: 0,
  crossed: 0,
  refused: 0,
  failed: 0,
};
const failures = new Map();
const end = Date.now() + SECONDS * 1000;
const pick = (items) => items[Math.floor(Math.random() * items.length)];

class Client {
  #agent = new Agent({ keepAlive: true });
  #session = {};
  #calls = 0;
  gone = false;

  constructor(port, number) {
    this.port = port;
    this.number = number;
    this.modern = number % 2 === 0;
    this.capabilities = number % 4 < 2 ? { elicitation: {} } : {};
  }

  /** Gives the response's messages as they come. */
  async *#send(message, method = 'POST') {
    const headers = {
      authorization: `Bearer ${tokenOf(this.number)}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      ...this.#session,
    };
    if (this.modern) {
      Object.assign(headers, { 'mcp-protocol-version': '2026-07-28', 'mcp-method': message.method });
      if (message.params.name) headers['mcp-name'] = message.params.name;
      message.params._meta = {
        'io.modelcontextprotocol/protocolVersion': '2026-07-28',
        'io.modelcontextprotocol/clientCapabilities': this.capabilities,
        'io.modelcontextprotocol/logLevel': 'info',
        ...message.params._meta,
      };
    }
    const outgoing = request({ host: '127.0.0.1', port: this.port, path: '/mcp', method, headers, agent: this.#agent });
    outgoing.on('error', () => {}).end(message && JSON.stringify({ jsonrpc: '2.0', ...message }));
    const [response] = await once(outgoing, 'response');
    if (response.headers['mcp-session-id']) this.#session = { 'mcp-session-id': response.headers['mcp-session-id'] };
    let rest = '';
    for await (const chunk of response.setEncoding('utf8')) {
      const lines = (rest + chunk).split('\n');
      rest = lines.pop();
      for (const line of lines) if (line.startsWith('data: {')) yield JSON.parse(line.slice(6));
    }
    if (rest) yield JSON.parse(rest);
  }

  async #tell(message, method) {
    for await (const _ of this.#send(message, method));
  }

  async open() {
    const notifications = { toolsListChanged: true, resourceSubscriptions: [`tooldock:modern:page://${this.number}`] };
    if (!this.modern) {
      const clientInfo = { name: 'soak', version: '1' };
      const params = { protocolVersion: '2025-11-25', capabilities: this.capabilities, clientInfo };
      await this.#tell({ id: 0, method: 'initialize', params });
      await this.#tell({ method: 'notifications/initialized' });
    }
    const listen = { id: 0, method: 'subscriptions/listen', params: { notifications } };
    (this.modern ? this.#tell(listen) : this.#tell(undefined, 'GET')).catch(() => {});
  }

  vanish() {
    if (!this.gone) seen.vanished++;
    this.gone = true;
    this.#agent.destroy();
  }

  /** Whatever comes back must name this very call. All clients use the same request ids. */
  async call(name, { wait, leaveAtQuestion } = {}) {
    const id = ++this.#calls;
    const text = `${this.number}/${id}`;
    const check = (kind, got, expected = text) => {
      if (got !== expected) console.log(`Expected ${expected}, got ${got}`);
      seen[got === expected ? kind : 'crossed']++;
    };
    const answer = (question) => {
      check('questions', question.params.message);
      if (leaveAtQuestion) {
        seen.midQuestion++;
        this.vanish();
      }
      return { action: 'accept', content: { reply: `from ${text}` } };
    };
    for (let round = {}; round && !this.gone; ) {
      const params = { name, arguments: { text, wait }, _meta: { progressToken: id }, ...round };
      round = undefined;
      for await (const { method, params: news, result, error, ...message } of this.#send({
        id,
        method: 'tools/call',
        params,
      })) {
        if (error || result?.isError) throw new Error(error?.message ?? result.content[0].text);
        if (method === 'elicitation/create') {
          const result = answer({ params: news });
          if (!this.gone) await this.#tell({ id: message.id, result });
        } else if (method === 'notifications/cancelled') continue;
        else if (method) check('notices', news.message ?? news.data);
        else if (result.resultType === 'input_required') {
          const answers = Object.entries(result.inputRequests).map(([key, question]) => [key, answer(question)]);
          round = { inputResponses: Object.fromEntries(answers), requestState: result.requestState };
        } else check('answers', result.content[0].text, name.endsWith('ask') ? `${text}: from ${text}` : text);
      }
    }
  }

  async live() {
    const answers = 'elicitation' in this.capabilities;
    const tools = answers ? ['echo', 'echo', 'echo', 'chatter', 'ask'] : ['echo', 'echo', 'chatter'];
    const last = Math.min(end, Date.now() + LIFE * (0.5 + Math.random()));
    await this.open();
    while (Date.now() < last) {
      await this.call(`${pick(['modern', 'modern', 'legacy'])}__${pick(tools)}`);
      await sleep(Math.max(0, Math.min(Math.random() * 2 * PAUSE, last - Date.now())));
    }
    if (Date.now() >= end || Math.random() > 0.2) return;
    // Each of these can cost a process of the older server its turn, or its life.
    const server = Math.random() < 0.03 ? 'legacy' : 'modern';
    if (answers && Math.random() < 0.5) return this.call(`${server}__ask`, { leaveAtQuestion: true });
    seen.midCall++;
    setTimeout(() => this.vanish(), 100);
    await this.call(`${server}__chatter`, { wait: 500 });
  }
}

let born = 0;
async function seat(port) {
  await sleep(Math.random() * PAUSE);
  while (Date.now() < end) {
    const client = new Client(port, born++);
    await client.live().catch(({ message }) => {
      if (client.gone) return;
      // A question that may belong to a call whose client vanished is refused by design.
      seen[message.includes('did not pass this question on') ? 'refused' : 'failed']++;
      failures.set(message, (failures.get(message) ?? 0) + 1);
      return sleep(PAUSE);
    });
    client.vanish();
  }
}

async function readMetrics(port) {
  const headers = { authorization: `Bearer ${tokenOf(0)}` };
  const text = await (await fetch(`http://127.0.0.1:${port}/metrics`, { headers })).text();
  return (name) => Number(new RegExp(`^${name} (\\S+)`, 'm').exec(text)[1]);
}

/** A row for each tenth of the run. The heap is read just after a full collection, which shows what is kept. */
async function watchMemory(port, gateway) {
  const rows = [];
  for (let tenth = 1; tenth <= 10; tenth++) {
    await sleep(Math.max(0, end - (10 - tenth) * SECONDS * 100 - Date.now() - 500));
    gateway.kill('SIGUSR2');
    await sleep(100);
    const read = await readMetrics(port);
    const megabytes = (name) => Math.round(read(name) / 1e5) / 10;
    const row = {
      second: (tenth * SECONDS) / 10,
      heapMB: megabytes('nodejs_heap_size_used_bytes'),
      residentMB: megabytes('process_resident_memory_bytes'),
      sessions: read('tooldock_sessions'),
      streams: read('tooldock_streams'),
      vanished: seen.vanished,
    };
    console.log(JSON.stringify(row));
    rows.push(row);
  }
  return rows;
}

const COLLECT_ON_SIGNAL = ['--expose-gc', '--import', 'data:text/javascript,process.on("SIGUSR2",()=>gc())'];

await withListener(
  (port) => [...COLLECT_ON_SIGNAL, cli, 'serve', '--config', config, '--port', port],
  {},
  async (port, gateway) => {
    const [rows] = await Promise.all([
      watchMemory(port, gateway),
      ...Array.from({ length: CLIENTS }, () => seat(port)),
    ]);
    const leftOver = async () => {
      const read = await readMetrics(port);
      return ['sessions', 'streams', 'questions_pending'].reduce((sum, name) => sum + read(`tooldock_${name}`), 0);
    };
    for (let waited = 0; waited < 120 && (await leftOver()) > 0; waited++) await sleep(1000);
    // Streams can be resumed for five minutes, so what is kept for that levels off only after half of a full run.
    const floor = (from, to) => Math.min(...rows.slice(from, to).map((row) => row.heapMB));
    const summary = {
      ...seen,
      leftOver: await leftOver(),
      heapGrowth: Number((floor(8, 10) / floor(5, 7)).toFixed(3)),
    };
    console.log(JSON.stringify(summary));
    for (const [message, count] of failures) console.log(`${count} calls failed: ${message}`);
    const grew = SECONDS >= 600 && summary.heapGrowth > MAX_GROWTH;
    if (SECONDS < 600) console.log('Memory is judged only in runs of 600 s or more.');
    if (
      seen.crossed > 0 ||
      seen.failed > 0 ||
      seen.refused > seen.questions / 100 ||
      seen.answers === 0 ||
      summary.leftOver > 0 ||
      grew
    )
      process.exitCode = 1;
  },
);
