// Anthropic's Messages API.
import { stringifyJson } from '../../../src/platform/json.js';
import {
  checkNames,
  checkNoRootCombinator,
  checkPairing,
  checkWellFormed,
  eachSchema,
  imageData,
  isPlainObject,
  need,
  pieces,
  seen,
  sse,
} from './rules.js';

const NAME = /^[a-zA-Z0-9_-]{1,64}$/;
const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

function checkTools(tools) {
  checkNames(
    tools.map((tool) => tool.name),
    NAME,
    Infinity,
    (at) => `tools.${at}.custom.name`,
  );
  for (const [at, { input_schema: root }] of tools.entries()) {
    const where = `tools.${at}.custom.input_schema`;
    checkWellFormed(root, where, { draft2020: true });
    checkNoRootCombinator(root, where);
    eachSchema(root, (schema) => {
      for (const key of Object.keys(schema.properties ?? {})) {
        need(/^[a-zA-Z0-9_.-]{1,64}$/.test(key), `${where}.properties: Property keys should match pattern`);
      }
    });
  }
}

const blocksIn = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);

function readContent(blocks) {
  const texts = blocks.filter((block) => block.type === 'text').map((block) => block.text);
  need(
    texts.every((text) => text.trim()),
    'messages: text content blocks must contain non-whitespace text',
  );
  const sources = blocks.filter((block) => block.type === 'image').map((block) => block.source);
  return {
    text: texts.join('\n'),
    images: sources.map(({ media_type, data }) => imageData(`data:${media_type};base64,${data}`)),
  };
}

function readUser(blocks) {
  const results = blocks.filter((block) => block.type === 'tool_result');
  need(
    results.every((block, at) => block === blocks[at]),
    '`tool_result` blocks must come first in a message',
  );
  const messages = results.map((block) => {
    const content = readContent(blocksIn(block.content));
    need(!block.is_error || content.images.length === 0, 'all content must be type `text` if `is_error` is true');
    return seen('tool', { callId: block.tool_use_id, ...content });
  });
  // Several turns of the user arrive as one message; the last text is the question.
  for (const block of blocks.slice(results.length)) {
    const { text, images } = readContent([block]);
    if (images[0] && messages.at(-1)?.role === 'user') messages.at(-1).images.push(...images);
    else messages.push(seen('user', { text, images }));
  }
  return messages;
}

/** What a thinking block is tied to. */
const prefixOf = (body, count) => stringifyJson([body.system, body.tools, body.messages.slice(0, count)]);

function readAssistant(blocks, at, body, { issued, headers }) {
  const dropsBlocks =
    body.thinking?.block_binding?.prefix_mismatch_behavior === 'drop_block' &&
    headers['anthropic-beta']?.includes('thinking-binding-controls-2026-08-01');
  const thoughts = blocks.filter((block) => block.type === 'thinking');
  for (const { signature, thinking } of thoughts) {
    const original = issued.get(signature);
    need(
      original?.model === body.model && original.thinking === thinking,
      `messages.${at}: Invalid \`signature\` in \`thinking\` block`,
    );
    need(
      dropsBlocks || original.prefix === prefixOf(body, at),
      `messages.${at}: block is bound to a different conversation`,
    );
  }
  const calls = blocks.filter((block) => block.type === 'tool_use');
  for (const { id, name, input } of calls) {
    need(NAME.test(name) && isPlainObject(input), `messages.${at}: tool_use needs a valid name and a dictionary`);
    const owed = at === body.messages.length - 2 && issued.has(`${body.model} ${id}`);
    need(!owed || thoughts.length > 0, `messages.${at}: Expected \`thinking\`, but found \`tool_use\``);
  }
  return seen('assistant', {
    ...readContent(blocks),
    calls: calls.map(({ id, name, input }) => ({ id, name, arguments: input })),
  });
}

export const anthropic = {
  path: /^\/messages$/,
  key: (headers) => headers['x-api-key'],
  error: (message, status) => ({ type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', message } }),
  overflow: (_provider, limit) => `prompt is too long: ${limit + 1} tokens > ${limit} maximum`,

  read(body, context) {
    need(context.headers['anthropic-version'], 'anthropic-version: header is required');
    need(body.max_tokens > 0, 'max_tokens: Field required');
    need(body.temperature === undefined, '`temperature` is deprecated for this model.');
    need(body.messages[0]?.role === 'user', 'messages: first message must use the "user" role');
    need(
      stringifyJson(body).split('"cache_control"').length <= 5,
      'A maximum of 4 blocks with cache_control may be provided',
    );
    if (body.tools) checkTools(body.tools);
    const messages = body.messages.flatMap(({ role, content }, at) => {
      need(content.length > 0, `messages.${at}: all messages must have non-empty content`);
      return role === 'user' ? readUser(blocksIn(content)) : readAssistant(blocksIn(content), at, body, context);
    });
    checkPairing(messages, /^[\w-]{1,64}$/);
    return {
      model: body.model,
      system: readContent(blocksIn(body.system ?? [])).text,
      messages,
      tools: (body.tools ?? []).map(({ name, description = '', input_schema }) => ({
        name,
        description,
        schema: input_schema,
      })),
    };
  },

  write(reply, { body }, { issued }) {
    const event = (type, fields = {}) => sse({ type, ...fields }, type);
    const { input, output, cached = 0 } = reply.usage;
    const usage = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: 1 };
    const message = { id: 'msg_1', role: 'assistant', model: body.model, content: [], usage };
    const events = [event('message_start', { message }), event('ping')];
    let index = -1;
    const addBlock = (block, deltas) => {
      events.push(event('content_block_start', { index: ++index, content_block: block }));
      for (const delta of deltas) events.push(event('content_block_delta', { index, delta }));
      events.push(event('content_block_stop', { index }));
    };

    if (reply.reasoning) {
      const signature = `signed-${crypto.randomUUID()}`;
      const thinking = body.thinking?.display === 'summarized' ? reply.reasoning : '';
      issued.set(signature, { model: body.model, thinking, prefix: prefixOf(body, body.messages.length) });
      for (const call of reply.calls) issued.set(`${body.model} ${call.id}`, signature);
      const deltas = pieces(thinking).map((piece) => ({ type: 'thinking_delta', thinking: piece }));
      addBlock({ type: 'thinking', thinking: '' }, [...deltas, { type: 'signature_delta', signature }]);
    }
    if (reply.text)
      addBlock(
        { type: 'text', text: '' },
        pieces(reply.text).map((text) => ({ type: 'text_delta', text })),
      );
    for (const { id, name, arguments: json } of reply.calls) {
      const deltas = ['', ...pieces(json)].map((piece) => ({ type: 'input_json_delta', partial_json: piece }));
      addBlock({ type: 'tool_use', id, name, input: {} }, deltas);
    }

    const reason =
      { length: 'max_tokens', refusal: 'refusal' }[reply.finish] ?? (reply.calls[0] ? 'tool_use' : 'end_turn');
    const ending = [
      event('message_delta', { delta: { stop_reason: reason }, usage: { output_tokens: output } }),
      event('message_stop'),
    ];
    return { events, ending, failure: sse(anthropic.error(reply.error, 529), 'error') };
  },
};
