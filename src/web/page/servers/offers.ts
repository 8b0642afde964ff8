// Tools, resources, templates and prompts in one form: something to fill in and send.
import { parseTemplate } from 'url-template';
import type { JsonObject } from '../../../platform/json.js';
import type { JsonSchema, Params, ToolAnnotations } from '../../../protocol/types.js';
import type { ListsView } from '../../views.js';
import { type Phrase, text } from '../words.js';

export type Topic = 'tools' | 'resources' | 'prompts';

export interface Offer {
  /** Unique within its server. */
  key: string;
  name: string;
  title: string;
  description: string;
  address?: string;
  mimeType?: string;
  hints?: Phrase[];
  tokens?: number;
  definition: object;
  /** Absent if there is nothing to fill in. */
  schema?: JsonSchema;
  /** What to ask completions for. */
  ref?: Params;
  method: string;
  verb: Phrase;
  params(values: JsonObject): Params;
}

const HINTS: [keyof ToolAnnotations, Phrase][] = [
  ['readOnlyHint', 'read-only'],
  ['destructiveHint', 'destructive'],
  ['idempotentHint', 'idempotent'],
  ['openWorldHint', 'open world'],
];

function described(definition: {
  name: string;
  title?: string;
  description?: string;
}): Pick<Offer, 'name' | 'title' | 'description' | 'definition'> {
  const { name, title, description } = definition;
  return { name: text(name), title: text(title), description: text(description), definition };
}

function textFields(fields: { name: string; description?: string; required?: boolean }[]): JsonSchema {
  return {
    type: 'object',
    properties: Object.fromEntries(fields.map(({ name, description }) => [name, { type: 'string', description }])),
    required: fields.filter(({ required }) => required).map(({ name }) => name),
  };
}

/** The variables of a query may be left out. */
function variablesOf(template: string): { name: string; required: boolean }[] {
  return [...template.matchAll(/\{([+#./;?&]?)([^{}]*)\}/g)].flatMap(([, operator = '', names = '']) =>
    names
      .split(',')
      .map((name) => ({ name: name.replace(/\*|:\d+/, ''), required: operator === '' || operator === '+' })),
  );
}

export function offersOf({ tools, resources, templates, prompts }: ListsView): Record<Topic, Offer[]> {
  const reading = { method: 'resources/read', verb: 'Read' } as const;
  return {
    tools: tools.map(({ tool, tokens }) => ({
      ...described(tool),
      key: `tool ${tool.name}`,
      hints: HINTS.filter(([hint]) => tool.annotations?.[hint] === true).map(([, phrase]) => phrase),
      tokens,
      schema: tool.inputSchema,
      method: 'tools/call',
      verb: 'Call',
      params: (values) => ({ name: tool.name, arguments: values }),
    })),
    resources: [
      ...templates.map(
        (template): Offer => ({
          ...described(template),
          ...reading,
          key: `template ${template.uriTemplate}`,
          address: template.uriTemplate,
          mimeType: text(template.mimeType),
          hints: ['template'],
          schema: textFields(variablesOf(template.uriTemplate)),
          ref: { type: 'ref/resource', uri: template.uriTemplate },
          params: (values) => ({ uri: parseTemplate(template.uriTemplate).expand(values as Record<string, string>) }),
        }),
      ),
      ...resources.map((resource) => ({
        ...described(resource),
        ...reading,
        key: `resource ${resource.uri}`,
        address: resource.uri,
        mimeType: text(resource.mimeType),
        params: () => ({ uri: resource.uri }),
      })),
    ],
    prompts: prompts.map((prompt) => ({
      ...described(prompt),
      key: `prompt ${prompt.name}`,
      schema: textFields(Array.isArray(prompt.arguments) ? prompt.arguments.filter(Boolean) : []),
      ref: { type: 'ref/prompt', name: prompt.name },
      method: 'prompts/get',
      verb: 'Get',
      params: (values) => ({ name: prompt.name, arguments: values }),
    })),
  };
}
