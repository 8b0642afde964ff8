import { connect, openRecording } from 'tooldock';

const { calculator } = openRecording('session.jsonl');
const client = await connect(calculator);
const result = await client.callTool({ name: 'add', arguments: { a: 2, b: 40 } });
console.log(result.content[0].text);
