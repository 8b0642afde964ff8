// Does one job with one library, and prints the milliseconds. Argument: { job, library, size, ... } as JSON.
import { connectWith } from '../contenders/connect.mjs';
import { check, NEEDLE, prose, textOf, toolsOf } from './samples.mjs';

const { job, library, size, target, era, language = 'en', baseUrl } = JSON.parse(process.argv[2]);
const tooldock = () => import('../../dist/index.js');
const REPEATS = 200;

async function connect() {
  if (library === 'tooldock') return (await tooldock()).connect(target, { era });
  if (!target.transport) return connectWith[library](target);
  const client = new (await import('@modelcontextprotocol/sdk/client/index.js')).Client({ name: 'b', version: '1' });
  const { SSEClientTransport } = await import('@modelcontextprotocol/sdk/client/sse.js');
  await client.connect(new SSEClientTransport(new URL(target.url)));
  return client;
}

async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

async function repeated(count, work) {
  return timed(async () => {
    for (let at = 0; at < count; at++) await work(at);
  });
}

const call = (client, name, args) => client.callTool({ name, arguments: args });
const spread = (at) => Math.floor((at * size) / REPEATS);
const reading = (uriOf) => (client) =>
  repeated(REPEATS, async (at) => {
    const uri = uriOf(spread(at));
    check((await client.readResource({ uri })).contents[0].text === uri, uri);
  });

const withClient = {
  calls: (client) =>
    repeated(size, async (a) => check((await call(client, 'add', { a, b: 1 })).content[0].text === `${a + 1}`, 'sum')),

  async progress(client) {
    let seen = 0;
    const options = { onprogress: () => seen++ };
    const params = { name: 'steps', arguments: { steps: size } };
    const time = await timed(() => client.callTool(params, ...(library === 'SDK v1' ? [undefined] : []), options));
    // The SDKs drop the reports that arrive in one chunk with the result.
    check(library === 'tooldock' ? seen === size : seen > 0, `${seen} reports`);
    return time;
  },

  async text(client) {
    let result;
    const time = await timed(async () => {
      result = await call(client, 'text', { language, bytes: size });
    });
    check(result.content[0].text === textOf(language, size), 'the text');
    return time;
  },

  rows: (client) =>
    timed(async () => {
      const { rows } = (await call(client, 'rows', { count: size })).structuredContent;
      check(rows.length === size && rows.at(-1).share === (size - 1) / 7, 'the rows');
    }),

  resources: reading((at) => `note://all/${at}`),
  templates: reading((at) => `shelf://s${at}/7`),
  prompts: (client) =>
    repeated(REPEATS, async (at) => {
      const { messages } = await client.getPrompt({ name: `greet_${spread(at)}`, arguments: { who: `${at}` } });
      check(messages[0].content.text === `Greet ${at}`, 'the prompt');
    }),

  listTools: (client) => timed(async () => check((await client.listTools()).tools.length > size, 'the tools')),
  listOthers: (client) =>
    timed(async () => {
      check((await client.listResources()).resources.length === size, 'the resources');
      check((await client.listResourceTemplates()).resourceTemplates.length === size, 'the templates');
      check((await client.listPrompts()).prompts.length === size, 'the prompts');
    }),

  customers: (client) =>
    repeated(REPEATS, async (at) => {
      const name = `Customer ${spread(at)}`;
      check((await call(client, 'get_customer', { name })).structuredContent.customers[0].name === name, name);
    }),
  async customerPages(client) {
    let [after, seen] = [0, 0];
    const time = await timed(async () => {
      while (after !== undefined) {
        const page = (await call(client, 'list_customers', { after, limit: 100 })).structuredContent;
        [after, seen] = [page.nextAfter, seen + page.customers.length];
      }
    });
    check(seen === size, `${seen} customers`);
    return time;
  },
};

const TURNS = 20;
const question = (at) => prose(language, 40, at);
const ANSWER = 'The total is 0.';

/** Each gives a function that takes one more turn in a conversation of `size` messages. */
const talkWith = {
  async tooldock(messages) {
    const { Agent, Conversation, resolveModel } = await tooldock();
    const model = await resolveModel('instant', { baseUrl });
    const agent = new Agent({ model, conversation: await Conversation.create() });
    const earlier = messages.map(({ role, content: text }) =>
      role === 'user' ? { role, content: [{ type: 'text', text }] } : { role, text, toolCalls: [] },
    );
    return async (text) =>
      (await agent.ask([...earlier.splice(0), { role: 'user', content: [{ type: 'text', text }] }])).text;
  },
  async 'AI SDK'(messages) {
    const { streamText } = await import('ai');
    const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
    const model = createOpenAICompatible({ name: 'bench', baseURL: baseUrl })('instant');
    return async (content) => {
      messages.push({ role: 'user', content });
      const text = await streamText({ model, messages }).text;
      messages.push({ role: 'assistant', content: text });
      return text;
    };
  },
  async openai(messages) {
    const { chat } = new (await import('openai')).default({ baseURL: baseUrl, apiKey: 'none' });
    return async (content) => {
      messages.push({ role: 'user', content });
      const reply = await chat.completions.stream({ model: 'instant', messages }).finalMessage();
      messages.push(reply);
      return reply.content;
    };
  },
};

async function firstTurn() {
  const history = Array.from({ length: size }, (_, at) => ({
    role: at % 2 ? 'assistant' : 'user',
    content: question(at),
  }));
  const turn = await talkWith[library](history);
  return { turn, time: await timed(async () => check((await turn(question(0))) === ANSWER, 'the reply')) };
}

const alone = {
  start: () =>
    timed(async () => {
      const client = await connect();
      check((await client.listTools()).tools.length > size, 'the tools');
    }),

  async index() {
    const [{ ToolIndex }, tools] = [await tooldock(), toolsOf(language, size)];
    return timed(() => check(new ToolIndex(tools).search(NEEDLE[language])[0].name === NEEDLE.name, 'the search'));
  },

  save: async () => (await firstTurn()).time,
  async turn() {
    const { turn } = await firstTurn();
    // On the clock, the model's own reading of the request would hide the difference.
    const before = process.cpuUsage();
    await repeated(TURNS, async (at) => check((await turn(question(at))) === ANSWER, 'the reply'));
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000 / TURNS;
  },
};

if (alone[job]) console.log(await alone[job]());
else {
  const client = await connect();
  console.log(await withClient[job](client));
  await client.close();
}
process.exit(0);
