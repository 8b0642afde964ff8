import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { JsonObject } from '../platform/json.js';
import type { Result } from '../protocol/types.js';

/** Suggests values for what has been typed so far. `context.arguments` holds the other arguments. */
export type Completer = (
  value: string,
  context?: { arguments?: Record<string, string> },
) => readonly unknown[] | Promise<readonly unknown[]>;

/** The official SDK's mark, so that its `completable` works here too. */
const COMPLETABLE = Symbol.for('mcp.completable');
const MAX_VALUES = 100;

interface Field {
  [COMPLETABLE]?: { complete: Completer };
  _zod?: { parent?: Field; def: { innerType?: Field } };
  _def?: { innerType?: Field };
}

/** Marks a prompt argument's schema as having suggestions. */
export function completable<S extends StandardSchemaV1>(schema: S, complete: Completer): S {
  return Object.defineProperty(schema, COMPLETABLE, { value: { complete } });
}

/** Looks through `.optional()`, `.default()` and `.describe()`. */
function completerOf(field: Field | undefined): Completer | undefined {
  if (!field) return undefined;
  const inner = (field._zod?.def ?? field._def)?.innerType;
  return field[COMPLETABLE]?.complete ?? completerOf(inner) ?? completerOf(field._zod?.parent);
}

/** An argument's completer: its own, or else one that offers the values of its `enum`. */
export function argumentCompleter(schema: JsonObject, name: string, jsonSchema: JsonObject): Completer | undefined {
  const fields = ('~standard' in schema ? (schema.shape ?? schema.entries) : schema) as
    | Record<string, Field>
    | undefined;
  const own = completerOf(fields?.[name]);
  const choices = jsonSchema.enum;
  if (own || !Array.isArray(choices)) return own;
  return (typed) => choices.filter((choice) => String(choice).toLowerCase().startsWith(typed.toLowerCase()));
}

export async function complete(completer: Completer | undefined, typed: string, context: JsonObject): Promise<Result> {
  const all = (await completer?.(typed, context)) ?? [];
  const values = all.slice(0, MAX_VALUES).map(String);
  return { resultType: 'complete', completion: { values, total: all.length, hasMore: all.length > MAX_VALUES } };
}
