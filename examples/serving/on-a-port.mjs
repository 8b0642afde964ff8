import { makeServer, port } from './sums.mjs';

const server = makeServer();

const serving = await server.serve({ port });
console.log(serving.url); // http://127.0.0.1:3000/mcp
process.once('SIGTERM', () => serving.close());
