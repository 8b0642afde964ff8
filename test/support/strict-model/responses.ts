// OpenAI's Responses API.
import { chat } from './chat.js';
import {
  argumentsIn,
  checkArraysHaveItems,
  checkNames,
  checkNoRootCombinator,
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

function checkTools(tools) {
  checkNames(
    tools.map((tool) => tool.name),
    NAME,
    128,
    (at) => `tools[${at}].name`,
  );
  for (const { name, parameters, strict } of tools) {
    const where = `Invalid schema for function '${name}'`;
    // The real API takes this, and then fills optional arguments with empty strings.
    need(strict === false, `${where}: strict must be false`);
    checkWellFormed(parameters, where);
    checkNoRootCombinator(parameters, where);
    checkArraysHaveItems(parameters, where);
    eachSchema(parameters, (schema) => {
      need(!schema.propertyNames, `${where}: 'propertyNames' is not permitted`);
      need(!/\(\?<?[=!]/.test(schema.pattern ?? ''), `${where}: regex lookaround is not supported`);
    });
  }
}

function readContent(content) {
  const parts = typeof content === 'string' ? [{ text: content }] : content;
  return {
    text: parts.flatMap((part) => part.text ?? []).join('\n'),
    images: parts.filter((part) => part.type === 'input_image').map((part) => imageData(part.image_url)),
  };
}

function readItems({ input, model }, issued) {
  const messages = [];
  const assistant = () => {
    if (messages.at(-1)?.role !== 'assistant') messages.push(seen('assistant'));
    return messages.at(-1);
  };
  const returned = new Set();
  for (const [at, item] of input.entries()) {
    need(item.type !== 'item_reference', `Item with id '${item.id}' not found. Items are not persisted.`);
    if (item.type === 'reasoning') {
      const next = input[at + 1];
      const followed = next?.type === 'function_call' || next?.type === 'reasoning' || next?.role === 'assistant';
      need(followed, `Item '${item.id}' of type 'reasoning' was provided without its required following item.`);
      const genuine = item.encrypted_content && issued.get(item.id) === `${model} ${item.encrypted_content}`;
      need(genuine, `The encrypted content for item ${item.id} could not be verified.`);
      returned.add(item.id);
    } else if (item.type === 'function_call') {
      need(NAME.test(item.name), `Invalid 'input[${at}].name': string does not match pattern`);
      const reasoning = issued.get(`${model} ${item.call_id}`);
      need(!reasoning || returned.has(reasoning), "'function_call' was provided without its required 'reasoning' item");
      assistant().calls.push({ id: item.call_id, name: item.name, arguments: argumentsIn(item.arguments) });
    } else if (item.type === 'function_call_output') {
      messages.push(seen('tool', { callId: item.call_id, ...readContent(item.output) }));
    } else if (item.role === 'assistant') assistant().text += readContent(item.content).text;
    else messages.push(seen(item.role === 'user' ? 'user' : 'system', readContent(item.content)));
  }
  return messages;
}

export const responses = {
  path: /^\/responses$/,
  key: chat.key,
  error: chat.error,
  overflow: () => 'Your input exceeds the context window of this model. Please adjust your input and try again.',

  read(body, { issued }) {
    need(body.temperature === undefined, "Unsupported parameter: 'temperature' is not supported with this model.");
    if (body.tools) checkTools(body.tools);
    const all = readItems(body, issued);
    checkPairing(all, /^[\w-]{1,64}$/);
    return {
      model: body.model,
      system: all.flatMap(({ role, text }) => (role === 'system' ? text : [])).join('\n'),
      messages: all.filter(({ role }) => role !== 'system'),
      tools: (body.tools ?? []).map(({ name, description = '', parameters }) => ({
        name,
        description,
        schema: parameters,
      })),
    };
  },

  write(reply, { body }, { issued }) {
    let sequence = 0;
    const event = (type, fields) => sse({ type, sequence_number: sequence++, ...fields }, type);
    const response = { id: 'resp_1', created_at: 1, model: body.model };
    const events = [event('response.created', { response })];
    let outputIndex = -1;
    const addItem = (item, deltas, finished) => {
      const place = { item_id: item.id, output_index: ++outputIndex };
      events.push(event('response.output_item.added', { output_index: outputIndex, item }));
      for (const [type, fields] of deltas) events.push(event(`response.${type}`, { ...place, ...fields }));
      events.push(event('response.output_item.done', { output_index: outputIndex, item: { ...item, ...finished } }));
    };

    if (reply.reasoning) {
      const id = `rs_${crypto.randomUUID()}`;
      const encrypted = body.include?.includes('reasoning.encrypted_content') ? `sealed-${id}` : null;
      issued.set(id, `${body.model} ${encrypted}`);
      for (const call of reply.calls) issued.set(`${body.model} ${call.id}`, id);
      const summary = [
        ['reasoning_summary_part.added', { summary_index: 0 }],
        ...pieces(reply.reasoning).map((delta) => ['reasoning_summary_text.delta', { summary_index: 0, delta }]),
        ['reasoning_summary_part.done', { summary_index: 0 }],
      ];
      const item = { type: 'reasoning', id, encrypted_content: encrypted && 'incomplete' };
      addItem(item, body.reasoning?.summary ? summary : [], { encrypted_content: encrypted });
    }
    if (reply.text) {
      const deltas = pieces(reply.text).map((delta) => ['output_text.delta', { delta }]);
      addItem({ type: 'message', id: `msg_${crypto.randomUUID()}` }, deltas, {});
    }
    for (const { id, name, arguments: json } of reply.calls) {
      const deltas = pieces(json).map((delta) => ['function_call_arguments.delta', { delta }]);
      const item = { type: 'function_call', id: `fc_${id}`, call_id: id, name, arguments: '' };
      addItem(item, deltas, { arguments: json, status: reply.finish ? 'incomplete' : 'completed' });
    }

    const { input, output, cached } = reply.usage;
    const usage = { input_tokens: input, output_tokens: output, input_tokens_details: { cached_tokens: cached } };
    const reason = { length: 'max_output_tokens', refusal: 'content_filter' }[reply.finish];
    const ending = event(reason ? 'response.incomplete' : 'response.completed', {
      response: { ...response, usage, incomplete_details: reason && { reason } },
    });
    const error = { code: 'server_error', message: reply.error };
    return { events, ending: [ending], failure: event('response.failed', { response: { ...response, error } }) };
  },
};
