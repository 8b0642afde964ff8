// Standard Schema to JSON Schema.
import { createRequire } from 'node:module';
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { isObject } from '../platform/json.js';
import type { JsonSchema } from '../protocol/types.js';
import type { Shape } from './types.js';

type Direction = 'input' | 'output';

interface ZodSchema {
  _zod?: { def: { type: string; coerce?: boolean }; optin?: string; optout?: string };
  description?: string;
}

/** Registration is synchronous, and few schemas need these converters. */
const load = (name: string) => createRequire(import.meta.url)(name);

const zodOptions = {
  /** What JSON has no type for, but can still be sent as. */
  unrepresentable({ zodSchema }: { zodSchema: ZodSchema }): JsonSchema | 'throw' {
    const def = zodSchema._zod?.def;
    if (def?.type === 'date' && def.coerce) return { type: 'string', format: 'date-time' };
    return def?.type === 'bigint' ? { type: 'integer' } : 'throw';
  },
};

const valibotOptions = {
  overrideSchema: ({ valibotSchema, jsonSchema }: { valibotSchema: { type: string }; jsonSchema: JsonSchema }) =>
    valibotSchema.type === 'bigint' ? { ...jsonSchema, type: 'integer' } : undefined,
  /** A step such as `check` or `trim` cannot be listed, but it still runs. */
  overrideAction: ({ jsonSchema }: { jsonSchema: JsonSchema }) => jsonSchema,
};

/** Another copy of zod keeps its descriptions where ours does not look. */
function copyDescription({ zodSchema, jsonSchema }: { zodSchema: ZodSchema; jsonSchema: JsonSchema }): void {
  if (zodSchema.description) jsonSchema.description = zodSchema.description;
}

const isZod3 = (schema: StandardSchemaV1): boolean => schema['~standard'].vendor === 'zod' && !('_zod' in schema);

/** Zod releases that predate the handler would take it for "allow anything", so it is passed only when needed. */
function withZodOptions(work: (options?: typeof zodOptions) => JsonSchema): JsonSchema {
  try {
    return work();
  } catch (error) {
    if (!/BigInt|Date/.test(String(error))) throw error;
    return work(zodOptions);
  }
}

function convert(schema: StandardSchemaV1, io: Direction): JsonSchema {
  const standard: StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props> = schema['~standard'];
  const { jsonSchema } = standard;
  if (jsonSchema)
    return withZodOptions((libraryOptions) => jsonSchema[io]({ target: 'draft-2020-12', libraryOptions }));
  if (isZod3(schema))
    return load('zod-to-json-schema').zodToJsonSchema(schema, { strictUnions: true, pipeStrategy: io });
  if (standard.vendor === 'zod') {
    return withZodOptions((options) =>
      load('zod/v4/core').toJSONSchema(schema, { ...options, io, override: copyDescription }),
    );
  }
  if (standard.vendor === 'valibot') {
    const options = { ...valibotOptions, target: 'draft-2020-12', typeMode: io };
    return load('@valibot/to-json-schema').toJsonSchema(schema, options);
  }
  throw new TypeError(
    `This ${standard.vendor} schema cannot describe itself as JSON Schema, which clients need. ` +
      "Upgrade the library, or wrap the schema in the library's Standard JSON Schema adapter.",
  );
}

export function standardToJsonSchema(schema: StandardSchemaV1, io: Direction): JsonSchema {
  const converted = convert(schema, io);
  // 2020-12 is the default, and naming it costs a model tokens for each tool.
  const { $schema, ...rest } = converted;
  return String($schema).includes('2020-12') ? rest : converted;
}

function isOptional(field: StandardSchemaV1, io: Direction): boolean {
  const { _zod } = field as ZodSchema;
  if (_zod) return (io === 'input' ? _zod.optin : _zod.optout) !== undefined;
  const outcome = field['~standard'].validate(undefined);
  return !(outcome instanceof Promise) && !outcome.issues;
}

function rewriteReferences(node: unknown, rewrite: (reference: string) => string): void {
  if (typeof node !== 'object' || node === null) return;
  if (isObject(node) && typeof node.$ref === 'string') node.$ref = rewrite(node.$ref);
  for (const child of Object.values(node)) rewriteReferences(child, rewrite);
}

/** Each field is converted alone, so its references are moved to where it now stands. */
export function shapeToJsonSchema(shape: Shape, io: Direction): JsonSchema {
  if (Object.values(shape).every(isZod3)) return convert(load('zod/v3').z.object(shape), io);
  const properties: Record<string, JsonSchema> = {};
  const required: string[] = [];
  const definitions: JsonSchema = {};
  for (const [index, [name, field]] of Object.entries(shape).entries()) {
    const converted = convert(field, io);
    const pointer = encodeURIComponent(name.replaceAll('~', '~0').replaceAll('/', '~1'));
    rewriteReferences(converted, (reference) =>
      reference.replace(/^#(\/\$defs\/)?/, (_all, inDefinitions) =>
        inDefinitions ? `#/$defs/f${index}_` : `#/properties/${pointer}`,
      ),
    );
    const { $schema: _dialect, $defs = {}, ...property } = converted;
    for (const [key, definition] of Object.entries($defs as JsonSchema)) definitions[`f${index}_${key}`] = definition;
    properties[name] = property;
    if (!isOptional(field, io)) required.push(name);
  }
  return {
    type: 'object',
    properties,
    ...(required.length > 0 && { required }),
    ...(Object.keys(definitions).length > 0 && { $defs: definitions }),
  };
}
