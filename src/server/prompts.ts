import { type JsonObject, parseJson } from '../platform/json.js';
import type { GetPromptResult, Prompt, PromptMessage, Result } from '../protocol/types.js';
import type { CompiledSchema, Schema, SchemaOptions } from '../schema/index.js';
import { andThen, type Call, isInputRequired, type Outcome } from './call.js';
import { argumentCompleter, type Completer } from './completion.js';
import {
  type AnyHandler,
  type CommonConfig,
  compileArguments,
  type HandlerFor,
  type Invoke,
  invoker,
} from './handlers.js';
import { defined } from './registry.js';
import { invalidParams, objectParam } from './requests.js';

export interface PromptConfig<Args extends Schema | undefined = Schema | undefined> extends CommonConfig {
  argsSchema?: Args;
}

/** A string becomes one message from the user. */
export type PromptHandler<Args extends Schema | undefined = undefined> = HandlerFor<
  Args,
  string | PromptMessage[] | GetPromptResult | Result
>;
export type PromptDefinition = PromptConfig & { name: string; callback: AnyHandler };
export type PromptUpdates = PromptConfig & { name?: string | null; callback?: AnyHandler };

export interface PromptEntry {
  listed: Prompt;
  args: CompiledSchema | undefined;
  completers: Map<string, Completer | undefined>;
  invoke: Invoke;
}

export function buildPrompt(definition: PromptDefinition, { validationTimeout }: SchemaOptions): PromptEntry {
  const { name, title, description, argsSchema, icons, _meta } = definition;
  const args = compileArguments(definition, 'argsSchema', { validationTimeout });
  const { properties = {}, required = [] } = (args?.jsonSchema ?? {}) as {
    properties?: Record<string, { description?: string }>;
    required?: string[];
  };
  const fields = Object.entries(properties);
  const listedArguments = fields.map(([name, { description }]) =>
    defined({ name, description, required: required.includes(name) }),
  );
  return {
    listed: defined({ name, title, description, arguments: args && listedArguments, icons, _meta }),
    args,
    completers: new Map(
      fields.map(([name, field]) => [name, argumentCompleter(argsSchema as JsonObject, name, field)]),
    ),
    invoke: invoker(definition, args ? 1 : 0),
  };
}

function toPromptResult(returned: unknown, name: string): Result {
  if (isInputRequired(returned)) return returned;
  const list = typeof returned === 'string' ? [{ role: 'user', content: { type: 'text', text: returned } }] : returned;
  const result = (Array.isArray(list) ? { messages: list } : list) as Result | undefined;
  if (!Array.isArray(result?.messages)) {
    throw new TypeError(`The prompt ${name} must return a string, a list of messages or { messages }.`);
  }
  return { ...result, resultType: 'complete' };
}

/** A prompt's arguments travel as text, and forms send a field that was left empty as "". */
function fromText(given: JsonObject, { properties = {} }: JsonObject): JsonObject {
  const entries = Object.entries(given).flatMap(([name, text]) => {
    const { type, enum: choices } = (properties as Record<string, JsonObject>)[name] ?? {};
    const isTyped = typeof type === 'string' && type !== 'string';
    if (text === '' && (isTyped || (Array.isArray(choices) && !choices.includes('')))) return [];
    try {
      return [[name, isTyped && typeof text === 'string' ? parseJson(text) : text]];
    } catch {
      // The schema says what it expected.
      return [[name, text]];
    }
  });
  return Object.fromEntries(entries);
}

export function getPrompt({ listed: { name }, args, invoke }: PromptEntry, call: Call): Outcome {
  const value = objectParam(call.request.params, 'arguments');
  return andThen(args ? args.validate(fromText(value, args.jsonSchema)) : { value }, (checked) => {
    if ('problem' in checked) throw invalidParams(`Invalid arguments for the prompt ${name}: ${checked.problem}`);
    return andThen(invoke(call, checked.value), (returned) => toPromptResult(returned, name));
  });
}
