// Each run goes on where the last one stopped.
import { Agent, Conversation } from 'tooldock';

const conversation = (await Conversation.latest()) ?? (await Conversation.create());
await using agent = new Agent({ conversation });
const { text } = await agent.ask(process.argv[2] ?? 'What have we talked about?');
console.log(text);
