// A Chat Completions endpoint that answers at once: `rounds` rounds of three calls, then the sum of their results.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const CALLS = [0, 1, 2];
const textOf = (content) => (Array.isArray(content) ? content[0].text : content);

function reply({ messages, tools }, rounds) {
  const results = messages
    .filter(({ role }) => role === 'tool')
    .map(({ content }) => Number(/\d+/.exec(textOf(content))));
  const round = results.length / CALLS.length;
  if (round >= rounds) return { content: `The total is ${results.reduce((sum, each) => sum + each, 0)}.` };
  const { name } = tools.find((tool) => /(^|_)add$/.test(tool.function.name)).function;
  const call = (index) => ({
    index,
    id: `call_${round}_${index}`,
    type: 'function',
    function: { name, arguments: JSON.stringify({ a: round, b: index }) },
  });
  return { content: null, tool_calls: CALLS.map(call) };
}

export async function startInstantModel(rounds) {
  const model = { answer: `The total is ${(3 * rounds * (rounds - 1)) / 2 + 3 * rounds}.\n`, lastRequest: '' };
  const server = createServer(async (request, response) => {
    model.lastRequest = await text(request);
    const body = JSON.parse(model.lastRequest);
    const message = { role: 'assistant', ...reply(body, rounds) };
    const finish_reason = message.tool_calls ? 'tool_calls' : 'stop';
    const chunk = (choice) =>
      JSON.stringify({
        id: `reply_${body.messages.length}`,
        created: 1,
        model: 'instant',
        choices: [{ index: 0, ...choice }],
      });
    if (!body.stream)
      return response.writeHead(200, { 'content-type': 'application/json' }).end(chunk({ message, finish_reason }));
    const events = [chunk({ delta: message }), chunk({ delta: {}, finish_reason }), '[DONE]'];
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(events.map((data) => `data: ${data}\n\n`).join(''));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}/v1` });
}
