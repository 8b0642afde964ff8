// The three things a server can ask, and how each answer is checked.
import { isObject, type JsonObject } from '../../platform/json.js';
import type {
  CreateMessageRequestParams,
  CreateMessageResult,
  ElicitResult,
  InputRequest,
  JsonSchema,
  Root,
} from '../../protocol/types.js';
import { compileSchema, type Outcome, type Schema, type SchemaOptions } from '../../schema/index.js';

export interface Question<Answer> {
  request: InputRequest;
  read(answer: JsonObject): Outcome<Answer> | Promise<Outcome<Answer>>;
}

const ACTIONS: unknown[] = ['accept', 'decline', 'cancel'];
const FIELD_TYPES: unknown[] = ['string', 'number', 'integer', 'boolean', 'array'];
const FORM_FORMATS: unknown[] = ['email', 'uri', 'date', 'date-time'];

/** Clients draw only flat fields, and refuse formats other than four. The answer is still checked in full. */
function toForm({ properties = {}, required }: JsonSchema): JsonSchema {
  const fields = Object.entries(properties as Record<string, JsonSchema>).map(([name, { format, ...field }]) => {
    if (!FIELD_TYPES.includes(field.type) || (field.items as JsonSchema | undefined)?.type === 'object') {
      throw new TypeError(`The form field "${name}" must be a string, a number, a boolean or a choice of strings.`);
    }
    return [name, FORM_FORMATS.includes(format) ? { ...field, format } : field];
  });
  return { type: 'object', properties: Object.fromEntries(fields), ...(required !== undefined && { required }) };
}

export function elicitation(given: JsonObject, { validationTimeout }: SchemaOptions): Question<ElicitResult> {
  // The handshake era's `elicitationId` is usually random, and would make the question a new one in each round.
  const { requestedSchema, elicitationId, ...common } = given;
  const form = 'url' in given ? undefined : compileSchema(requestedSchema as Schema, { validationTimeout });
  if (!form && !URL.canParse(String(given.url))) throw new TypeError(`"${given.url}" is not a URL.`);
  const params = form
    ? { ...common, mode: 'form', requestedSchema: toForm(form.jsonSchema) }
    : { ...common, mode: 'url' };
  return {
    request: { method: 'elicitation/create', params } as InputRequest,
    async read({ action, content }) {
      if (!ACTIONS.includes(action)) return { problem: '"action" must be accept, decline or cancel' };
      if (!form || action !== 'accept') return { value: { action } as ElicitResult };
      const checked = await form.validate(content ?? {});
      return 'problem' in checked ? checked : { value: { action, content: checked.value } as ElicitResult };
    },
  };
}

export function sampling(params: CreateMessageRequestParams): Question<CreateMessageResult> {
  return {
    request: { method: 'sampling/createMessage', params },
    read: (answer) =>
      [answer.content].flat().every((block) => isObject(block) && typeof block.type === 'string')
        ? { value: answer as CreateMessageResult }
        : { problem: '"content" must be one or more content blocks' },
  };
}

export const rootsQuestion: Question<Root[]> = {
  request: { method: 'roots/list', params: {} },
  read: ({ roots }) =>
    Array.isArray(roots) && roots.every((root) => isObject(root) && typeof root.uri === 'string')
      ? { value: roots }
      : { problem: '"roots" must be a list of objects with a "uri"' },
};
