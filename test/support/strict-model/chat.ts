// Chat Completions, as DeepSeek, DashScope, Ollama and llama.cpp (`compatible`) speak it.
import {
  argumentsIn,
  checkNames,
  checkPairing,
  checkWellFormed,
  eachSchema,
  imageData,
  need,
  pieces,
  seen,
  sse,
} from './rules.js';

const NAME = /^[a-zA-Z0-9_-]{1,64}$/;

function readCall(call) {
  need(NAME.test(call.function.name), `Invalid function name in a tool call: ${call.function.name}`);
  return { id: call.id, name: call.function.name, arguments: argumentsIn(call.function.arguments) };
}

function readMessage(message, model) {
  const { role, content, tool_calls: calls } = message;
  need(['system', 'user', 'assistant', 'tool'].includes(role), `unknown variant \`${role}\` for role`);
  need(calls === undefined || calls.length > 0, "Invalid 'tool_calls': empty array");
  need(role !== 'assistant' || content || calls, 'Invalid assistant message: content or tool_calls must be set');
  const parts = Array.isArray(content) ? content : [{ type: 'text', text: content ?? '' }];
  const images = parts.filter((part) => part.type === 'image_url').map((part) => imageData(part.image_url.url));
  need(images.length === 0 || role === 'user', 'Image URLs are only allowed for messages with role user');
  need(images.length === 0 || !/v4-pro|text-only/.test(model), 'unknown variant `image_url`, expected `text`');
  const text = parts.flatMap((part) => part.text ?? []).join('\n');
  return seen(role, { text, images, calls: calls?.map(readCall) ?? [], callId: message.tool_call_id });
}

function checkTools(tools, provider) {
  const hosted = provider === 'deepseek' || provider === 'qwen';
  const names = tools.map((tool) => tool.function.name);
  checkNames(names, NAME, hosted ? 128 : Infinity, (at) => `tools[${at}].function.name`);
  for (const { name, parameters } of tools.map((tool) => tool.function)) {
    const where = `Invalid schema for function '${name}'`;
    checkWellFormed(parameters, where);
    eachSchema(parameters, (schema) => {
      // The real Ollama drops a reference in silence, which is worse.
      if (provider === 'ollama') need(!schema.$ref && !schema.oneOf && !schema.allOf, `${where}: would be discarded`);
      if (provider !== 'compatible') return;
      need(
        !schema.pattern || /^\^.*\$$/.test(schema.pattern),
        `${where}: Pattern must start with '^' and end with '$'`,
      );
      need(!(schema.maxLength >= 2000), `${where}: failed to parse grammar`);
    });
  }
}

function checkReasoning(body, provider, issued) {
  const lastQuestion = body.messages.findLastIndex(
    ({ role, content }) => role === 'user' && typeof content === 'string',
  );
  for (const [at, message] of body.messages.entries()) {
    if (message.role !== 'assistant') continue;
    const thought = issued.get(`${body.model} ${message.tool_calls?.[0].id}`);
    const returned = provider === 'ollama' ? message.reasoning : message.reasoning_content;
    const complaint = 'The `reasoning_content` in the thinking mode must be passed back to the API.';
    if (provider === 'deepseek' && body.tools) need(typeof returned === 'string', complaint);
    if (thought && (provider === 'deepseek' || at > lastQuestion)) need(returned === thought, complaint);
  }
}

export const chat = {
  path: /^\/chat\/completions$/,
  key: (headers) => headers.authorization?.replace('Bearer ', ''),
  error: (message, status) => ({ error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error' } }),
  overflow: (provider, limit) =>
    ({
      qwen: `Range of input length should be [1, ${limit}]`,
      compatible: 'the request exceeds the available context size, try increasing it',
    })[provider] ?? `This model's maximum context length is ${limit} tokens. Please reduce the length of the messages.`,

  read(body, { provider, issued }) {
    need(provider !== 'deepseek' || !/^deepseek-(chat|reasoner)$/.test(body.model), 'Model Not Exist');
    need(body.messages?.length > 0, 'Empty input messages');
    need(
      body.tool_choice === undefined || body.tool_choice === 'auto',
      'Thinking mode does not support this tool_choice',
    );
    need(body.tools || !('parallel_tool_calls' in body), "'parallel_tool_calls' is only allowed with 'tools'");
    if (body.tools) checkTools(body.tools, provider);
    const all = body.messages.map((message) => readMessage(message, body.model));
    checkPairing(all, provider === 'compatible' ? /./ : /^[\w-]{1,40}$/);
    checkReasoning(body, provider, issued);
    return {
      model: body.model,
      system: all.flatMap(({ role, text }) => (role === 'system' ? text : [])).join('\n'),
      messages: all.filter(({ role }) => role !== 'system'),
      tools: (body.tools ?? []).map(({ function: { name, description = '', parameters } }) => ({
        name,
        description,
        schema: parameters,
      })),
    };
  },

  write(reply, { body }, { provider, issued }) {
    const chunk = (delta, finish = null, usage?) =>
      sse({ id: 'chatcmpl-1', model: body.model, choices: [{ index: 0, delta, finish_reason: finish }], usage });
    const serial = (provider === 'qwen' || provider === 'compatible') && !body.parallel_tool_calls;
    const calls = serial ? reply.calls.slice(0, 1) : reply.calls;
    const reasoning = reply.reasoning;
    if (calls[0]) issued.set(`${body.model} ${calls[0].id}`, reasoning);

    const events = [': keep-alive\n\n', chunk({ role: 'assistant', content: '' })];
    const field = provider === 'ollama' ? 'reasoning' : 'reasoning_content';
    for (const piece of pieces(reasoning)) events.push(chunk({ content: null, [field]: piece }));
    for (const piece of pieces(reply.text)) events.push(chunk({ content: piece }));
    for (const [index, { id, name, arguments: json }] of calls.entries()) {
      const whole = provider === 'ollama';
      events.push(
        chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: whole ? json : '' } }] }),
      );
      const blanks = provider === 'qwen' ? { id: '', name: null } : {};
      for (const piece of whole ? [] : pieces(json)) {
        events.push(
          chunk({ tool_calls: [{ index, id: blanks.id, function: { name: blanks.name, arguments: piece } }] }),
        );
      }
    }

    const finish = { length: 'length', refusal: 'content_filter' }[reply.finish] ?? (calls[0] ? 'tool_calls' : 'stop');
    const { input, output, cached } = reply.usage;
    const usage = { prompt_tokens: input, completion_tokens: output };
    const ending =
      provider === 'deepseek'
        ? [chunk({}, finish, { ...usage, prompt_cache_hit_tokens: cached })]
        : [chunk({}, finish)];
    if (provider !== 'deepseek' && body.stream_options?.include_usage) {
      ending.push(sse({ choices: [], usage: { ...usage, prompt_tokens_details: { cached_tokens: cached } } }));
    }
    return { events, ending: [...ending, 'data: [DONE]\n\n'], failure: sse(chat.error(reply.error, 500)) };
  },
};
