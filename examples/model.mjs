// Talks to a model without an agent. It uses the model that your environment sets up, or the one you name:
//   node examples/model.mjs qwen
import { resolveModel } from 'tooldock';

const model = await resolveModel(process.argv[2]);
const messages = [{ role: 'user', content: [{ type: 'text', text: 'Say hello in Chinese.' }] }];
for await (const event of model.stream({ messages, tools: [] })) {
  if (event.type === 'finish') console.log(`${model.id}: ${event.message.text}`);
}
await model.close?.();
