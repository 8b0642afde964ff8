// Lists the tools of a remote server, and signs in if it asks: node remote-sign-in.mjs URL
import { connect } from 'tooldock';

const client = await connect(
  { url: process.argv[2] },
  { onSignIn: (page, { server }) => console.error(`Sign in to ${server} at ${page}`) },
);
for (const tool of (await client.listTools()).tools) console.log(tool.name);
await client.close();
