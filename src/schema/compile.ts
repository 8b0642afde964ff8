import type { StandardSchemaV1 } from '@standard-schema/spec';
import { isObject } from '../platform/json.js';
import type { JsonSchema } from '../protocol/types.js';
import { shapeToJsonSchema, standardToJsonSchema } from './convert.js';
import { shapeCheck, validateStandard } from './standard.js';
import type { CompiledSchema, Infer, Outcome, Schema, SchemaOptions, Shape } from './types.js';

let jsonSchemaModule: typeof import('./json-schema.js') | undefined;

export function isStandardSchema(value: unknown): value is StandardSchemaV1 {
  return typeof (value as Partial<StandardSchemaV1> | undefined)?.['~standard']?.validate === 'function';
}

function fromJsonSchema(jsonSchema: JsonSchema, options: SchemaOptions): CompiledSchema {
  let check: ((value: unknown) => Outcome) | undefined;
  function validate(value: unknown): Outcome | Promise<Outcome> {
    check ??= jsonSchemaModule?.compileJsonSchema(jsonSchema, options);
    if (check) return check(value);
    return import('./json-schema.js').then((loaded) => {
      jsonSchemaModule = loaded;
      return validate(value);
    });
  }
  return { jsonSchema, validate };
}

/** Throws a `TypeError` for what is no schema, and the library's own error for what JSON Schema cannot express. */
export function compileSchema<const S extends Schema>(schema: S, options?: SchemaOptions): CompiledSchema<Infer<S>>;
export function compileSchema(schema: Schema, options: SchemaOptions = {}): CompiledSchema {
  const io = options.io ?? 'input';
  if (isStandardSchema(schema)) {
    const standard = schema['~standard'];
    const check = standard.validate.bind(standard);
    return { jsonSchema: standardToJsonSchema(schema, io), validate: (value) => validateStandard(check, value) };
  }
  if (
    !isObject(schema) ||
    Object.values(schema).some((field) => typeof field === 'function' && !isStandardSchema(field))
  ) {
    throw new TypeError('Expected a Standard Schema (zod 3.24 or later), an object of them, or a JSON Schema object.');
  }
  const { properties } = schema;
  if (isObject(properties) && !isStandardSchema(properties) && Object.values(properties).some(isStandardSchema)) {
    throw new TypeError('A JSON Schema cannot hold zod schemas. Pass the object of fields alone.');
  }
  if (Object.keys(schema).length === 0) return { jsonSchema: {}, validate: (value) => ({ value }) };
  if (!Object.values(schema).some(isStandardSchema)) return fromJsonSchema(schema, options);

  const stray = Object.keys(schema).find((name) => !isStandardSchema(schema[name]));
  if (stray !== undefined) throw new TypeError(`The field "${stray}" is not a schema, though the others are.`);
  const jsonSchema = shapeToJsonSchema(schema as Shape, io);
  const asInput = io === 'input' ? jsonSchema : shapeToJsonSchema(schema as Shape, 'input');
  const check = shapeCheck(schema as Shape, (asInput.required as string[] | undefined) ?? []);
  return { jsonSchema, validate: (value) => validateStandard(check, value) };
}
