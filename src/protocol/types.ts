import type { InputRequest, InputResponse } from '@modelcontextprotocol/client';

export type {
  Annotations,
  AudioContent,
  BlobResourceContents,
  CallToolResult,
  ClientCapabilities,
  CompleteRequestParams,
  CompleteResult,
  ContentBlock,
  CreateMessageRequestParams,
  CreateMessageResultWithTools as CreateMessageResult,
  ElicitRequestParams,
  ElicitResult,
  GetPromptResult,
  Icon,
  ImageContent,
  Implementation,
  InputRequest,
  InputResponse,
  LoggingLevel,
  Progress,
  Prompt,
  PromptArgument,
  PromptMessage,
  ReadResourceResult,
  Resource,
  ResourceTemplateType as ResourceTemplateInfo,
  Root,
  ServerCapabilities,
  TextContent,
  TextResourceContents,
  Tool,
  ToolAnnotations,
} from '@modelcontextprotocol/client';

export type RequestId = string | number | bigint;
export type Meta = Record<string, unknown>;
export type JsonSchema = Record<string, unknown>;

export interface Params {
  _meta?: Meta;
  [key: string]: unknown;
}

export interface Result {
  /** Absent means `complete`. */
  resultType?: string;
  _meta?: Meta;
  [key: string]: unknown;
}

export interface ErrorObject {
  code: number;
  message: string;
  data?: unknown;
}

/** Any JSON-RPC message. Which fields it has says whether it is a request, a notification or a response. */
export interface RpcMessage {
  jsonrpc: '2.0';
  id?: RequestId | null;
  method?: string;
  params?: Params;
  result?: Result;
  error?: ErrorObject;
}

export type InputRequests = Record<string, InputRequest>;
export type InputResponses = Record<string, InputResponse>;

export interface SubscriptionFilter {
  toolsListChanged?: boolean;
  promptsListChanged?: boolean;
  resourcesListChanged?: boolean;
  resourceSubscriptions?: string[];
  taskIds?: string[];
}

/** A task of the `io.modelcontextprotocol/tasks` extension. */
export interface Task {
  taskId: string;
  status: 'working' | 'input_required' | 'completed' | 'cancelled' | 'failed';
  statusMessage?: string;
  createdAt: string;
  lastUpdatedAt: string;
  ttlMs: number | null;
  pollIntervalMs?: number;
  inputRequests?: InputRequests;
  result?: Result;
  error?: ErrorObject;
}
