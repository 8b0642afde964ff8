export { MemoryState, type SharedState } from '../platform/shared-state.js';
export { ErrorCode, McpError } from '../protocol/errors.js';
export type * from '../protocol/types.js';
export { UriTemplate, type Variables } from '../protocol/uri-template.js';
export type { Exchange, Handler, Identity, McpRequest, Middleware, Service } from '../rpc/service.js';
export type { Infer, Schema } from '../schema/index.js';
export { type Completer, completable } from './completion.js';
export type { Context } from './context.js';
export { McpServer } from './mcp-server.js';
export type { CacheHint, McpServerOptions } from './options.js';
export type { PromptConfig, PromptHandler } from './prompts.js';
export type { Registration } from './registry.js';
export {
  type ResourceConfig,
  type ResourceHandler,
  ResourceTemplate,
  type ResourceTemplateHandler,
} from './resources.js';
export { acceptedContent, inputRequired } from './sdk-context.js';
export type { ToolConfig, ToolHandler } from './tools.js';
export * from './transport/index.js';
