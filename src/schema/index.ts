export { compileSchema } from './compile.js';
export { isToolResult, toToolResult } from './tool-result.js';
export type { CompiledSchema, Infer, InferArguments, Outcome, Schema, SchemaOptions } from './types.js';
