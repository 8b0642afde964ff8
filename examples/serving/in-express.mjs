import express from 'express';
import { makeServer, port } from './sums.mjs';

const server = makeServer();

const app = express();
app.all(['/mcp', '/sse'], server.nodeHandler);
app.use(express.json());

const listener = app.listen(port, '127.0.0.1', () => console.log(`http://127.0.0.1:${listener.address().port}/mcp`));
