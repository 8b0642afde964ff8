export type { InputHandler, LogMessage, RequestOptions, ServerDescription } from '../rpc/connection.js';
export {
  type CallToolParams,
  Client,
  type GetPromptParams,
  type ListParams,
  type ReadResourceParams,
} from './client.js';
export { connect } from './connect.js';
export type { ListResult } from './lists.js';
export type * from './options.js';
export type { Subscription } from './subscription.js';
