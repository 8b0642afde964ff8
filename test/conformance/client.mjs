// The client that the conformance suite drives. It gets the server's URL last, and the scenario in the environment.
import { connect } from 'tooldock';

const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');

const oauth = {
  clientId: context.client_id,
  clientSecret: context.client_secret,
  privateKey: context.private_key_pem,
  signingAlgorithm: context.signing_algorithm,
  grant: scenario.includes('client-credentials') ? 'client_credentials' : undefined,
  // The suite expects this very name.
  clientMetadataUrl: 'https://conformance-test.local/client-metadata.json',
};

const client = await connect(
  { url: process.argv.at(-1), oauth },
  {
    // The suite's sign-in page approves at once, so following its redirect is all that a browser would do.
    onSignIn: async (page) => (await fetch(page)).text(),
    onElicit: ({ requestedSchema }) => ({
      action: 'accept',
      content: requestedSchema.properties.confirmed ? { confirmed: true } : {},
    }),
    onSample: () => ({ role: 'assistant', model: 'fixture', content: { type: 'text', text: 'Hello' } }),
    roots: [],
  },
);

function callsFor(tools) {
  if (scenario === 'json-schema-ref-no-deref') return [];
  if (scenario === 'json-schema-2020-12-preservation') {
    const { inputSchema } = tools.find(({ name }) => name === 'json_schema_2020_12_tool');
    return [{ name: 'json_schema_echo', arguments: { schema: inputSchema } }];
  }
  const samples = { number: 2, integer: 2, string: 'text', boolean: true };
  return tools.map(({ name, inputSchema: { properties = {} } }) => ({
    name,
    arguments: Object.fromEntries(Object.entries(properties).map(([key, { type }]) => [key, samples[type]])),
  }));
}

const { tools } = await client.listTools();
await Promise.all((context.toolCalls ?? callsFor(tools)).map((call) => client.callTool(call)));
for (const { uri } of (await client.listResources()).resources) await client.readResource({ uri });
for (const { name } of (await client.listPrompts()).prompts) await client.getPrompt({ name });
await client.close();
