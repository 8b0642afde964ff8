// What the definitions of tools, resources and prompts have in common.
import { isObject } from '../platform/json.js';
import { ErrorCode, McpError } from '../protocol/errors.js';
import type { Icon, Meta } from '../protocol/types.js';
import {
  type CompiledSchema,
  compileSchema,
  type InferArguments,
  type Schema,
  type SchemaOptions,
} from '../schema/index.js';
import type { Call } from './call.js';
import { Context } from './context.js';
import type { ScopeChallenge } from './sdk-context.js';

export interface CommonConfig {
  title?: string;
  description?: string;
  icons?: Icon[];
  _meta?: Meta;
  scopeChallenge?: ScopeChallenge;
}

/** With no schema there are no arguments, and the context comes first. */
export type HandlerFor<S extends Schema | undefined, Returned> = [S] extends [undefined]
  ? (context: Context) => Returned | PromiseLike<Returned>
  : (args: InferArguments<S>, context: Context) => Returned | PromiseLike<Returned>;

export type AnyHandler = (...args: never[]) => unknown;
export type Invoke = (call: Call, first?: unknown, second?: unknown) => unknown;

/** What other libraries call the schema of the arguments. */
const SCHEMA_NAMES = [
  'inputSchema',
  'argsSchema',
  'input_schema',
  'parameters',
  'arguments',
  'args',
  'schema',
  'input',
];
const OBJECT_KEYWORD = /^(type|\$ref|allOf|anyOf|oneOf|if|not)$|properties$|^property/i;

/** Refuses the slips that would leave a handler with no arguments listed, and none checked. */
export function compileArguments<Name extends 'inputSchema' | 'argsSchema'>(
  config: { [Key in Name]?: Schema },
  name: Name,
  { validationTimeout }: SchemaOptions,
): CompiledSchema | undefined {
  const schema: Schema | undefined = config[name];
  if (!schema) {
    const misnamed = SCHEMA_NAMES.find((other) => other !== name && other in config);
    if (misnamed) throw new TypeError(`The schema of its arguments must be called ${name}, not ${misnamed}.`);
    return undefined;
  }
  const compiled = compileSchema(schema, { validationTimeout });
  const { type } = compiled.jsonSchema;
  const keys = Object.keys(compiled.jsonSchema);
  const isBare = compiled.jsonSchema === schema && keys.length > 0 && !keys.some((key) => OBJECT_KEYWORD.test(key));
  if (isBare || isObject(type)) {
    throw new TypeError(`Its ${name} must be whole: { type: 'object', properties: { … } }.`);
  }
  if (type !== undefined && type !== 'object') throw new TypeError(`Its ${name} must describe an object, not ${type}.`);
  return compiled;
}

/** Calls the handler with the first `argumentCount` arguments and then the context, if its scopes allow it. */
export function invoker(definition: CommonConfig & { callback: AnyHandler }, argumentCount: 0 | 1 | 2): Invoke {
  const handler = definition.callback as (...args: unknown[]) => unknown;
  const invoke: Invoke = (call, first, second) => {
    const context = new Context(call);
    if (argumentCount === 1) return handler(first, context);
    return argumentCount === 0 ? handler(context) : handler(first, second, context);
  };
  const { scopeChallenge } = definition;
  if (!scopeChallenge) return invoke;
  return async (call, first, second) => {
    const challenge = await scopeChallenge({ request: call.request, authInfo: new Context(call).authInfo });
    if (!challenge) return invoke(call, first, second);
    const { scopes } = challenge;
    throw new McpError(ErrorCode.InvalidRequest, `This needs a token with the scopes ${scopes.join(', ')}.`, {
      scopes,
    });
  };
}
