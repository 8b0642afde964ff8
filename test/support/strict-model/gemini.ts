// Gemini's streamGenerateContent.
import { parseJson } from '../../../src/platform/json.js';
import {
  checkArraysHaveItems,
  checkNames,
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

const NAME = /^[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}$/;
const PATH = /^\/models\/(.+):streamGenerateContent\?alt=sse$/;
const STATUSES = { 400: 'INVALID_ARGUMENT', 401: 'UNAUTHENTICATED', 404: 'NOT_FOUND', 429: 'RESOURCE_EXHAUSTED' };
const NOT_OPENAPI = ['$schema', '$ref', '$defs', 'additionalProperties', 'const', 'exclusiveMinimum'];

function checkTools(declarations) {
  const where = (at) => `GenerateContentRequest.tools[0].function_declarations[${at}]`;
  checkNames(
    declarations.map(({ name }) => name),
    NAME,
    512,
    (at) => `${where(at)}.name`,
  );
  for (const [at, { parameters, parametersJsonSchema }] of declarations.entries()) {
    const root = parameters ?? parametersJsonSchema;
    if (!root) continue;
    checkWellFormed(root, where(at));
    checkArraysHaveItems(root, where(at));
    eachSchema(root, (schema) => {
      const unknown = parameters && NOT_OPENAPI.find((keyword) => keyword in schema);
      need(!unknown, `Unknown name "${unknown}" at ${where(at)}`);
      // The real API ignores `const` here, which is worse.
      need(!('const' in schema), `${where(at)}: const is ignored`);
      const keys = Object.keys(schema.properties ?? {});
      need(
        keys.length === 0 || [schema.type ?? 'object'].flat().includes('object'),
        `${where(at)}.properties: only allowed for OBJECT type`,
      );
      need(
        keys.every((key) => /^[a-zA-Z_]\w{0,63}$/.test(key)),
        `${where(at)}: invalid parameter name`,
      );
      need(
        (schema.required ?? []).every((key) => keys.includes(key)),
        `${where(at)}.required: property is not defined`,
      );
    });
  }
}

const imagesIn = (parts = []) =>
  parts.flatMap(({ inlineData }) =>
    inlineData ? imageData(`data:${inlineData.mimeType};base64,${inlineData.data}`) : [],
  );
const textIn = (parts) => parts.flatMap((part) => (part.thought ? [] : (part.text ?? []))).join('\n');

function readModelTurn(parts, model, issued) {
  const calls = parts.filter((part) => part.functionCall);
  for (const { thoughtSignature: signature } of parts) {
    const known = signature === 'skip_thought_signature_validator' || issued.get(signature) === model;
    need(signature === undefined || known, 'Corrupted thought signature.');
  }
  if (calls[0]) {
    const { thoughtSignature, functionCall } = calls[0];
    const expected = issued.get(`${model} ${functionCall.id}`) ?? thoughtSignature;
    need(thoughtSignature && thoughtSignature === expected, 'Function call is missing a thought_signature.');
  }
  for (const { functionCall } of calls)
    need(NAME.test(functionCall.name) && isPlainObject(functionCall.args), 'Invalid function_call');
  return seen('assistant', {
    text: textIn(parts),
    calls: calls.map(({ functionCall: { id, name, args } }) => ({ id, name, arguments: args })),
  });
}

function readUserTurn(parts, previous) {
  const results = parts.flatMap((part) => part.functionResponse ?? []);
  const calls = previous?.calls ?? [];
  need(
    results.length === calls.length,
    'The number of function response parts must equal the number of function call parts.',
  );
  if (results.length === 0) return [seen('user', { text: textIn(parts), images: imagesIn(parts) })];
  return results.map(({ id, name, response, parts: media }) => {
    need(
      isPlainObject(response) && calls.some((call) => call.id === id && call.name === name),
      'Invalid function_response',
    );
    return seen('tool', { callId: id, text: response.content, images: imagesIn(media) });
  });
}

export const gemini = {
  path: PATH,
  key: (headers) => headers['x-goog-api-key'],
  error: (message, code) => ({ error: { code, message, status: STATUSES[code] ?? 'UNAVAILABLE' } }),
  overflow: (_provider, limit) =>
    `The input token count (${limit + 1}) exceeds the maximum number of tokens allowed (${limit}).`,

  read(body, { issued, url }) {
    const model = PATH.exec(url.slice(url.indexOf('/models/')))[1];
    const declarations = body.tools?.flatMap((tool) => tool.functionDeclarations);
    if (declarations) checkTools(declarations);
    const messages = [];
    for (const [at, { role, parts }] of body.contents.entries()) {
      need(parts.length > 0 && parts.every((part) => part.text !== ''), `contents[${at}].parts must not be empty.`);
      if (role === 'user') messages.push(...readUserTurn(parts, messages.at(-1)));
      else messages.push(readModelTurn(parts, model, issued));
      const afterUser = body.contents[at - 1]?.role === 'user';
      need(afterUser || !messages.at(-1).calls[0], 'A function call turn must come immediately after a user turn.');
    }
    checkPairing(messages, /./);
    return {
      model,
      system: textIn(body.systemInstruction?.parts ?? []),
      messages,
      tools: (declarations ?? []).map(({ name, description = '', parameters, parametersJsonSchema }) => ({
        name,
        description,
        schema: parameters ?? parametersJsonSchema,
      })),
    };
  },

  write(reply, { body, model }, { issued }) {
    const chunk = (parts, fields = {}, usageMetadata?) =>
      sse({ candidates: [{ content: { role: 'model', parts }, ...fields }], usageMetadata });
    const thoughtSignature = `signed-${crypto.randomUUID()}`;
    issued.set(thoughtSignature, model);
    const thoughts = body.generationConfig?.thinkingConfig?.includeThoughts ? pieces(reply.reasoning) : [];
    const events = [
      ...thoughts.map((text) => chunk([{ text, thought: true }])),
      ...pieces(reply.text).map((text) => chunk([{ text }])),
    ];

    let finishReason = { length: 'MAX_TOKENS', refusal: 'SAFETY' }[reply.finish] ?? 'STOP';
    for (const [at, { id, name, arguments: json }] of reply.calls.entries()) {
      try {
        const functionCall = { id, name, args: parseJson(json || '{}') };
        events.push(chunk([{ functionCall, thoughtSignature: at === 0 ? thoughtSignature : undefined }]));
        if (at === 0) issued.set(`${model} ${id}`, thoughtSignature);
      } catch {
        // Gemini parses calls itself, so it never hands over broken JSON.
        finishReason = 'MALFORMED_FUNCTION_CALL';
      }
    }
    const { input, output, cached } = reply.usage;
    const usage = { promptTokenCount: input, candidatesTokenCount: output, cachedContentTokenCount: cached };
    const last = { text: '', thoughtSignature: reply.calls[0] ? undefined : thoughtSignature };
    return { events, ending: [chunk([last], { finishReason }, usage)], failure: sse(gemini.error(reply.error, 503)) };
  },
};
