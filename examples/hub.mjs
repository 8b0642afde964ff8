import { Hub } from 'tooldock';

const hub = new Hub({
  calculator: { command: 'node', args: ['dist/servers/calculator.js'] },
  users: { command: 'node', args: ['dist/servers/users.js'], idleTimeout: 60_000 },
});
const [tool] = await hub.search("look up a user's email");
const result = await hub.callTool({ name: tool.qualifiedName, arguments: { userId: '002' } });
console.log(tool.qualifiedName, result.content[0].text);
await hub.close();
