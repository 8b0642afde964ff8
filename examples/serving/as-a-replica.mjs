import { RedisState } from 'tooldock/server';
import { makeServer, port } from './sums.mjs';

const shared = new RedisState(process.env.REDIS_URL, { prefix: 'sums:' });
const server = makeServer({ shared }); // new McpServer(info, { shared })
const serving = await server.serve({ port });
process.once('SIGTERM', async () => {
  await server.close();
  await shared.close();
});

console.log(serving.url);
