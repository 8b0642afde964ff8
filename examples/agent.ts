// Run from the repository's root, with a provider's key set: npx tsx examples/agent.ts
import { Agent } from 'tooldock';

const users = { command: 'node', args: ['dist/servers/users.js'] };
const calculator = { command: 'node', args: ['dist/servers/calculator.js'] };
await using agent = new Agent({ servers: { users, calculator } });
const events = agent.stream('What is the age of user 002, squared?', { signal: AbortSignal.timeout(120_000) });
for await (const event of events) if (event.type === 'text') process.stdout.write(event.text);
