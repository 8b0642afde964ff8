export { Agent } from './agent.js';
export { Conversation } from './conversation.js';
export type { ConversationInfo } from './conversation-file.js';
export type * from './events.js';
export { defineTool, type FunctionTool } from './function-tools.js';
export type { AgentLimits, AgentOptions, CallDecision, TurnOptions } from './options.js';
export { sampleWith } from './sampling.js';
export type { CallContext } from './tool.js';
