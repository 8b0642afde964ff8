// The server that the conformance suite expects: `node server.mjs PORT` prints its URL; `--stdio` serves stdio.
import { setTimeout as sleep } from 'node:timers/promises';
import { completable, ErrorCode, McpError, McpServer, ResourceTemplate } from 'tooldock/server';
import { z } from 'zod';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
const WAV = 'UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YQIAAAAAAA==';

const server = new McpServer({ name: 'tooldock-conformance', version: '1.0.0' });
const tool = (name, description, handler, inputSchema = {}) =>
  server.registerTool(name, { description, inputSchema }, handler);

const text = (text) => ({ type: 'text', text });
const image = { type: 'image', data: PNG, mimeType: 'image/png' };
const embedded = (uri, mimeType, text) => ({ type: 'resource', resource: { uri, mimeType, text } });
const fromUser = (content) => ({ role: 'user', content });

// Content

tool('test_simple_text', 'Returns text', () => 'This is a simple text response for testing.');
tool('test_image_content', 'Returns an image', () => ({ content: [image] }));
tool('test_audio_content', 'Returns audio', () => ({ content: [{ type: 'audio', data: WAV, mimeType: 'audio/wav' }] }));
tool('test_embedded_resource', 'Returns a resource', () => ({
  content: [embedded('test://embedded-resource', 'text/plain', 'This is an embedded resource content.')],
}));
tool('test_multiple_content_types', 'Returns text, an image and a resource', () => ({
  content: [
    text('Multiple content types test:'),
    image,
    embedded('test://mixed-content-resource', 'application/json', '{"test":"data","value":123}'),
  ],
}));
tool('test_error_handling', 'Always fails', () => {
  throw new Error('This tool intentionally returns an error for testing');
});

// Notifications

tool('test_tool_with_progress', 'Reports progress', async (_, { progress }) => {
  for (const done of [0, 50, 100]) {
    progress(done, 100);
    await sleep(50);
  }
  return 'Done';
});
for (const name of ['test_tool_with_logging', 'test_logging_tool']) {
  tool(name, 'Logs three lines', async (_, { log }) => {
    for (const line of ['Tool execution started', 'Tool processing data', 'Tool execution completed']) {
      log('info', line);
      await sleep(50);
    }
    return 'Done';
  });
}
tool('test_reconnection', 'Drops its stream before it answers', async (_, context) => {
  context.closeStream();
  await sleep(100);
  return 'Reconnection test completed successfully';
});

let revision = 0;
const changingTool = tool('test_changing_tool', 'Revision 0', () => revision);
const changingPrompt = server.registerPrompt('test_changing_prompt', { description: 'Revision 0' }, () => 'Hello');
const change = (registration) => () => registration.update({ description: `Revision ${++revision}` });
tool('test_trigger_tool_change', 'Changes the list of tools', change(changingTool));
tool('test_trigger_prompt_change', 'Changes the list of prompts', change(changingPrompt));

// Schemas

tool('json_schema_2020_12_tool', 'Tool with JSON Schema 2020-12 features', (args) => args, {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  type: 'object',
  $defs: {
    address: {
      $anchor: 'addressDef',
      type: 'object',
      properties: { street: { type: 'string' }, city: { type: 'string' } },
    },
  },
  properties: {
    name: { type: 'string' },
    address: { $ref: '#/$defs/address' },
    contactMethod: { type: 'string', enum: ['phone', 'email'] },
    phone: { type: 'string' },
    email: { type: 'string' },
  },
  allOf: [{ anyOf: [{ required: ['phone'] }, { required: ['email'] }] }],
  if: { properties: { contactMethod: { const: 'phone' } }, required: ['contactMethod'] },
  // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
  then: { required: ['phone'] },
  else: { required: ['email'] },
  additionalProperties: false,
});
tool('test_mirrored_header', 'Takes an argument that travels in a header too', ({ region }) => `Region: ${region}`, {
  region: z.string().meta({ 'x-mcp-header': 'Region' }),
});

// Questions

const askFor = async (context, key, field, message) => {
  const { action, content } = await context.elicit({ message, requestedSchema: { [field]: z.string() } }, { key });
  return content?.[field] ?? action;
};
const askName = (context) => askFor(context, 'user_name', 'name', 'What is your name?');
const askModel = async (context, prompt, key) =>
  (await context.sample({ messages: [fromUser(text(prompt))], maxTokens: 100 }, { key })).content.text;
const askRoots = async (context) => (await context.roots({ key: 'client_roots' })).map(({ uri }) => uri).join(', ');
const showForm = async (context, message, requestedSchema) => {
  const { action, content } = await context.elicit({ message, requestedSchema });
  return `action=${action}, content=${JSON.stringify(content ?? {})}`;
};
const formTool = (name, properties) =>
  tool(name, 'Shows a form', async (_, context) => {
    return `Elicitation completed: ${await showForm(context, 'Please fill in the form', { type: 'object', properties })}`;
  });

tool(
  'test_sampling',
  'Asks the model',
  async ({ prompt }, context) => `LLM response: ${await askModel(context, prompt)}`,
  {
    prompt: z.string(),
  },
);
tool(
  'test_elicitation',
  'Asks the user',
  async ({ message }, context) => {
    const fields = {
      username: z.string().describe("User's response"),
      email: z.string().describe("User's email address"),
    };
    return `User response: ${await showForm(context, message, fields)}`;
  },
  { message: z.string() },
);
formTool('test_elicitation_sep1034_defaults', {
  name: { type: 'string', default: 'John Doe' },
  age: { type: 'integer', default: 30 },
  score: { type: 'number', default: 95.5 },
  status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
  verified: { type: 'boolean', default: true },
});
const options = ['option1', 'option2', 'option3'];
const titled = (noun) =>
  ['First', 'Second', 'Third'].map((nth, at) => ({ const: `value${at + 1}`, title: `${nth} ${noun}` }));
formTool('test_elicitation_sep1330_enums', {
  untitledSingle: { type: 'string', enum: options },
  titledSingle: { type: 'string', oneOf: titled('Option') },
  legacyEnum: {
    type: 'string',
    enum: ['opt1', 'opt2', 'opt3'],
    enumNames: ['Option One', 'Option Two', 'Option Three'],
  },
  untitledMulti: { type: 'array', items: { type: 'string', enum: options } },
  titledMulti: { type: 'array', items: { anyOf: titled('Choice') } },
});

tool('test_missing_capability', 'Needs sampling', (_, context) => askModel(context, 'Say hello'));
for (const name of ['test_streaming_elicitation', 'test_input_required_result_elicitation']) {
  tool(name, 'Asks for a name', async (_, context) => `Hello, ${await askName(context)}!`);
}
tool('test_input_required_result_sampling', 'Asks the model', (_, context) =>
  askModel(context, 'What is the capital of France?', 'capital_question'),
);
tool(
  'test_input_required_result_list_roots',
  'Asks for roots',
  async (_, context) => `Roots: ${await askRoots(context)}`,
);
for (const name of ['test_input_required_result_request_state', 'test_input_required_result_tampered_state']) {
  tool(name, 'Carries state to its second round', async (_, { once, elicit }) => {
    let carried = true;
    await once('first round', () => {
      carried = false;
    });
    await elicit({ message: 'Please confirm', requestedSchema: { ok: z.boolean() } }, { key: 'confirm' });
    return carried ? 'state-ok' : 'state-lost';
  });
}
tool('test_input_required_result_multiple_inputs', 'Asks three things at once', async (_, context) => {
  const answers = [askName(context), askModel(context, 'Generate a greeting', 'greeting'), askRoots(context)];
  return (await Promise.all(answers)).join('; ');
});
tool('test_input_required_result_multi_round', 'Asks two things in turn', async (_, context) => {
  const name = await askFor(context, 'step1', 'name', 'Step 1: What is your name?');
  return `${name} likes ${await askFor(context, 'step2', 'color', 'Step 2: What is your favorite color?')}`;
});
tool('test_input_required_result_capabilities', 'Asks only what the client can answer', (_, context) => {
  const { elicitation, sampling } = context.client.capabilities;
  return Promise.all([elicitation && askName(context), sampling && askModel(context, 'Say hello', 'greeting')]);
});

// Tasks

tool('greet', 'Greets at once', ({ name }) => `Hello, ${name}!`, { name: z.string() });
const taskTool = (name, description, work, inputSchema, required = false) =>
  tool(
    name,
    description,
    async (args, context) => {
      await context.startTask({ required });
      return work(args, context);
    },
    inputSchema,
  );
taskTool(
  'slow_compute',
  'Sleeps',
  ({ seconds, label }, { signal }) => sleep(seconds * 1000, `Finished ${label}`, { signal }),
  { seconds: z.number(), label: z.string().default('the job') },
);
taskTool(
  'failing_job',
  'Fails after a second',
  () => sleep(1000, { content: [text('The job failed')], isError: true }),
  {},
  true,
);
taskTool('protocol_error_job', 'Fails with a protocol error', () => {
  throw new McpError(ErrorCode.InternalError, 'The job broke down');
});
const confirm = (context, message) => context.elicit({ message, requestedSchema: { confirm: z.boolean() } });
taskTool(
  'confirm_delete',
  'Asks before it deletes',
  async ({ filename }, context) => {
    const { content } = await confirm(context, `Delete ${filename}?`);
    return `${content?.confirm ? 'Deleted' : 'Kept'} ${filename}`;
  },
  { filename: z.string() },
);
taskTool('multi_input', 'Asks two things at once', (_, context) =>
  Promise.all([askName(context), confirm(context, 'Go on?')]),
);
tool('test_tool_with_task', 'Asks, then works as a task', async (_, context) => {
  const name = await askName(context);
  await context.startTask({ required: true });
  return `Hello, ${name}!`;
});

// Resources

const resource = (name, mimeType, content) =>
  server.registerResource(name, `test://${name}`, { description: `The ${name} resource`, mimeType }, () => content);
resource('static-text', 'text/plain', 'This is the content of the static text resource.');
resource('static-binary', 'image/png', Buffer.from(PNG, 'base64'));
resource('watched-resource', 'text/plain', 'This resource can be watched.');
server.registerResource(
  'template',
  new ResourceTemplate('test://template/{id}/data'),
  { description: 'Data by id', mimeType: 'application/json' },
  (_uri, { id }) => ({ id, templateTest: true, data: `Data for ID: ${id}` }),
);

// Prompts

const prompt = (name, description, handler, argsSchema = {}) =>
  server.registerPrompt(name, { description, argsSchema }, handler);
prompt('test_simple_prompt', 'Has no arguments', () => 'This is a simple prompt for testing.');
prompt(
  'test_prompt_with_arguments',
  'Has two arguments',
  ({ arg1, arg2 }) => `Prompt with arguments: arg1='${arg1}', arg2='${arg2}'`,
  {
    arg1: completable(z.string().describe('First test argument'), (typed) =>
      ['paris', 'park', 'party'].filter((word) => word.startsWith(typed)),
    ),
    arg2: z.string().describe('Second test argument'),
  },
);
prompt(
  'test_prompt_with_embedded_resource',
  'Embeds a resource',
  ({ resourceUri }) => [
    fromUser(embedded(resourceUri, 'text/plain', 'Embedded resource content for testing.')),
    fromUser(text('Please process the embedded resource above.')),
  ],
  { resourceUri: z.string().describe('URI of the resource to embed') },
);
prompt('test_prompt_with_image', 'Holds an image', () => [
  fromUser(image),
  fromUser(text('Please analyze the image above.')),
]);
prompt('test_input_required_result_prompt', 'Asks for its context', (_, context) =>
  askFor(context, 'user_context', 'context', 'What context should the prompt use?'),
);

if (process.argv.includes('--stdio')) await server.serve();
else console.log((await server.serve({ port: Number(process.argv[2] ?? 0) })).url);
