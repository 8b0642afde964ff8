export { compileSchema, isStandardSchema } from './compile.js';
export { toJson } from './returned.js';
export { isToolResult, toToolResult } from './tool-result.js';
export type { CompiledSchema, Infer, InferArguments, Outcome, Schema, SchemaOptions, Shape } from './types.js';
