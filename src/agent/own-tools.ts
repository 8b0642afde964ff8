// The agent's own tools for paging and for a typed final answer.
import { UsageError } from '../platform/errors.js';
import type { JsonObject } from '../platform/json.js';
import type { JsonSchema } from '../protocol/types.js';
import { type CompiledSchema, compileSchema, type Schema, toToolResult } from '../schema/index.js';
import { type History, messageText } from './history.js';
import { page } from './results.js';
import type { AgentTool } from './tool.js';

const PAGING_SCHEMA = {
  type: 'object',
  properties: { id: { type: 'string' }, offset: { type: 'integer', minimum: 0 } },
  required: ['id', 'offset'],
};

export function pagingTool(name: string, history: History): AgentTool {
  const schema = compileSchema(PAGING_SCHEMA);
  const description = 'Read on in a tool result that was cut. The note at the cut gives the id and the offset.';
  function textOf(id: string): string {
    const message = history.messages.findLast((result) => result.role === 'tool' && result.callId === id);
    if (message) return history.wholeResults.get(id) ?? messageText(message);
    throw new UsageError(`No result has the id "${id}". Use the id in the note at the cut.`);
  }
  return {
    definition: { name, description, inputSchema: PAGING_SCHEMA },
    pages: true,
    prepare: () => ({
      schema,
      run(args, { room }) {
        const { id, offset } = args as { id: string; offset: number };
        const text = textOf(id);
        if (offset >= text.length) throw new UsageError(`That result has only ${text.length} characters.`);
        return toToolResult(page(text, Number(offset), room, { tool: name, callId: id }));
      },
    }),
  };
}

/** Collects a final answer of a given shape. It comes as a tool call, which every provider can do beside other tools. */
export class TypedAnswer {
  answer: { value: unknown } | undefined;
  readonly #schema: CompiledSchema;

  constructor(output: Schema) {
    const inner = compileSchema(output);
    if (inner.jsonSchema.type === 'object') {
      this.#schema = inner;
      return;
    }
    // A tool's arguments must be an object.
    const { $schema, $defs, definitions, ...answer } = inner.jsonSchema;
    const wrapper = { $schema, $defs, definitions, type: 'object', properties: { answer }, required: ['answer'] };
    const jsonSchema: JsonSchema = Object.fromEntries(Object.entries(wrapper).filter(([, part]) => part !== undefined));
    this.#schema = { jsonSchema, validate: (args) => inner.validate((args as JsonObject).answer) };
  }

  tool(name: string): AgentTool {
    const description = 'Give your final answer. Call this once, by itself, when you have all that you need.';
    return {
      definition: { name, description, inputSchema: this.#schema.jsonSchema },
      prepare: () => ({
        schema: this.#schema,
        run: (value) => {
          this.answer = { value };
          return toToolResult('Accepted.');
        },
      }),
    };
  }
}
