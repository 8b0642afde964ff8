// The peers' way to do what `tooldock ask` does. Arguments: a library, the model's base URL, the server as JSON.
import { connectWith } from './connect.mjs';

const [library, baseURL, server] = process.argv.slice(2);
const target = JSON.parse(server);
const question = 'Add them up.';

/** The loop that one writes by hand. `complete` gives the assistant's next message. */
async function loop(complete, tools, callTool) {
  const messages = [{ role: 'user', content: question }];
  const functions = tools.map(({ name, description, inputSchema: parameters }) => ({
    type: 'function',
    function: { name, description, parameters },
  }));
  for (;;) {
    const message = await complete({ model: 'instant', messages, tools: functions });
    messages.push(message);
    if (!message.tool_calls?.length) return message.content;
    const results = message.tool_calls.map(async ({ id, function: { name, arguments: text } }) => {
      const { content } = await callTool({ name, arguments: JSON.parse(text) });
      return { role: 'tool', tool_call_id: id, content: content[0].text };
    });
    messages.push(...(await Promise.all(results)));
  }
}

async function withOfficialSdk(version) {
  const openai = new (await import('openai')).default({ baseURL, apiKey: 'none' });
  const client = await connectWith[version](target);
  const complete = (body) => openai.chat.completions.stream(body).finalMessage();
  const answer = await loop(complete, (await client.listTools()).tools, (call) => client.callTool(call));
  await client.close();
  return answer;
}

const askWith = {
  'SDK v1 + openai': () => withOfficialSdk('SDK v1'),
  'SDK v2 + openai': () => withOfficialSdk('SDK v2'),

  async 'AI SDK'() {
    const { stepCountIs, streamText } = await import('ai');
    const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
    const { tools, close } = await connectWith['AI SDK'](target);
    const model = createOpenAICompatible({ name: 'bench', baseURL })('instant');
    const answer = await streamText({ model, tools, prompt: question, stopWhen: stepCountIs(30) }).text;
    await close();
    return answer;
  },

  async LangChain() {
    const { createAgent } = await import('langchain');
    const { ChatOpenAI } = await import('@langchain/openai');
    const adapter = new (await import('@langchain/mcp-adapters')).MCPAdapter({ servers: { bench: target } });
    // Not streaming: in that mode it downloads a tokenizer.
    const model = new ChatOpenAI({ model: 'instant', apiKey: 'none', configuration: { baseURL } });
    const agent = createAgent({ model, tools: await adapter.listTools() });
    const { messages } = await agent.invoke(
      { messages: [{ role: 'user', content: question }] },
      { recursionLimit: 100 },
    );
    await adapter.close();
    return messages.at(-1).text;
  },

  async 'bare loop'() {
    const [{ spawn }, { request }, { createInterface }, { json }] = await Promise.all(
      ['child_process', 'http', 'readline', 'stream/consumers'].map((name) => import(`node:${name}`)),
    );
    const child = spawn(target.command, target.args, { env: target.env });
    const waiting = [];
    createInterface(child.stdout).on('line', (line) => waiting.shift()(JSON.parse(line).result));
    const send = (method, params) =>
      new Promise((resolve) => {
        waiting.push(resolve);
        child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method, params })}\n`);
      });
    const complete = async (body) => {
      const post = (resolve) =>
        request(`${baseURL}/chat/completions`, { method: 'POST' }, resolve).end(JSON.stringify(body));
      return (await json(await new Promise(post))).choices[0].message;
    };
    const answer = await loop(complete, (await send('tools/list')).tools, (call) => send('tools/call', call));
    child.stdin.end();
    return answer;
  },
};

console.log(await askWith[library]());
