import { connect } from 'tooldock';

const client = await connect({ command: 'node', args: ['dist/servers/calculator.js'] });
const { tools } = await client.listTools();
const result = await client.callTool({ name: 'calculate', arguments: { expression: '8^10' } });
console.log(tools.map((tool) => tool.name).join(', '), '→', result.content[0].text);
await client.close();
