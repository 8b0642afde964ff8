import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { JsonSchema } from '../protocol/types.js';

/** An object's fields without the `z.object()` around them. */
export type Shape = Record<string, StandardSchemaV1>;
export type Schema = StandardSchemaV1 | Shape | JsonSchema;

/** `problem` says what was expected. With `timedOut`, the value was not found wrong: it could not be checked. */
export type Outcome<Value = unknown> = { value: Value } | { problem: string; timedOut?: true };

export interface CompiledSchema<Value = unknown> {
  readonly jsonSchema: JsonSchema;
  /** Throws only if the schema itself is unusable. */
  validate(value: unknown): Outcome<Value> | Promise<Outcome<Value>>;
}

export interface SchemaOptions {
  /** Whether the schema describes arguments (the default) or a result. `format` is enforced for arguments only. */
  io?: 'input' | 'output';
  /** Milliseconds that one check against a plain JSON Schema may take. Default 3 s. */
  validationTimeout?: number;
}

type Flatten<T> = { [Key in keyof T]: T[Key] } & {};
type WithOptional<T, Optional extends PropertyKey> = Flatten<Omit<T, Optional> & Partial<Pick<T, Optional & keyof T>>>;
type UndefinedKeys<T> = { [Key in keyof T]: undefined extends T[Key] ? Key : never }[keyof T];
type ShapeFields<S extends Shape> = { -readonly [Key in keyof S]: StandardSchemaV1.InferOutput<S[Key]> };

interface JsonTypes<S> {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
  array: S extends { items: infer Items } ? FromJsonSchema<Items>[] : unknown[];
  object: S extends { properties: infer Properties }
    ? WithOptional<
        { -readonly [Key in keyof Properties]: FromJsonSchema<Properties[Key]> },
        Exclude<keyof Properties, S extends { required: readonly (infer Name)[] } ? Name : never>
      >
    : Record<string, unknown>;
}

type FromJsonSchema<S> = S extends { const: infer Value }
  ? Value
  : S extends { enum: readonly (infer Value)[] }
    ? Value
    : S extends { type: (infer Name extends keyof JsonTypes<S>) | readonly (infer Name extends keyof JsonTypes<S>)[] }
      ? JsonTypes<S>[Name]
      : unknown;

/** The type of a value that passed the schema. */
export type Infer<S> = S extends StandardSchemaV1
  ? StandardSchemaV1.InferOutput<S>
  : S extends Shape
    ? WithOptional<ShapeFields<S>, UndefinedKeys<ShapeFields<S>>>
    : FromJsonSchema<S>;

/** Like `Infer`, for arguments: they are an object even where the schema's type says no more. */
export type InferArguments<S> = unknown extends Infer<S> ? Record<string, unknown> : Infer<S>;
