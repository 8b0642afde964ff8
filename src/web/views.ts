// What the page is shown. Everything that came from a server or a model has its secrets masked.
import type { ConversationInfo } from '../agent/conversation-file.js';
import type { AgentCall, CallOutcome } from '../agent/events.js';
import type { ServerStatus } from '../hub/types.js';
import type { Usage } from '../models/types.js';
import type {
  CallToolResult,
  CreateMessageRequestParams,
  JsonSchema,
  Progress,
  Prompt,
  Resource,
  ResourceTemplateInfo,
  Tool,
} from '../protocol/types.js';
import type { Recorded } from './trace.js';

export interface ServerView extends Pick<ServerStatus, 'name' | 'state' | 'description' | 'error'> {
  /** Absent if the server has no source on this machine. */
  source?: { path: string; watched: boolean };
}

export interface ListsView {
  tools: { tool: Tool; tokens: number }[];
  prompts: Prompt[];
  resources: Resource[];
  templates: ResourceTemplateInfo[];
}

export interface LogLine {
  time: number;
  /** `stderr`, `oddity`, `restart` or the level of a log message. */
  kind: string;
  text: string;
}

export type Question =
  | { kind: 'approval'; call: AgentCall; description?: string; changes?: string[] }
  | { kind: 'form'; server: string; message: string; schema: JsonSchema }
  /** With no message, the page is the server's sign-in. */
  | { kind: 'page'; server: string; message?: string; url: string }
  | { kind: 'sampling'; server: string; request: CreateMessageRequestParams };

export type OpenQuestion = Question & { id: string };

export interface CallItem {
  kind: 'call';
  call: AgentCall;
  progress?: Progress;
  outcome?: CallOutcome;
  result?: CallToolResult;
  duration?: number;
}

export type ChatItem =
  | CallItem
  | { kind: 'user' | 'warning' | 'error'; text: string }
  | { kind: 'assistant'; text: string; reasoning: string }
  | { kind: 'stopped' | 'summarised' };

export interface ChatView {
  conversation: string;
  /** How many `item:N` parts it has. */
  length: number;
  busy: boolean;
  usage: Usage;
}

export type ModelView =
  | { state: 'ready'; id: string }
  | { state: 'loading'; download?: { what: string; received: number; total?: number } }
  /** With no `problem`, nothing is set up at all. */
  | { state: 'missing'; problem?: string };

/** The parts of the page's state, each sent whole when it changes. */
export interface Parts {
  servers: ServerView[];
  [lists: `lists:${string}`]: ListsView;
  [log: `log:${string}`]: LogLine[];
  questions: OpenQuestion[];
  chat: ChatView;
  [item: `item:${number}`]: ChatItem;
  conversations: ConversationInfo[];
  model: ModelView;
  /** Goes up whenever the live trace changes. */
  trace: number;
  /** The recording that is open in the Trace view. */
  recording: { id: string; name: string };
}

/** A request with its answer, or a notification. */
export interface TraceRow {
  id: number;
  time: number;
  /** A server's name, or a model's. */
  peer: string;
  direction: Recorded['direction'];
  kind: 'request' | 'notification' | 'model';
  method: string;
  /** The tool, resource or other thing that it is about. */
  subject: string;
  state: 'pending' | 'ok' | 'error' | 'cancelled' | 'unanswered';
  duration?: number;
  bytes: number;
}

export interface TraceFilter {
  /** Each word must occur somewhere in the row's messages. */
  words?: string;
  peer?: string;
  only?: TraceRow['kind'] | 'error';
}

export interface TraceWindow {
  /** Rows that pass the filter. */
  total: number;
  from: number;
  rows: TraceRow[];
  messages: number;
  /** Messages that made way for newer ones, and the setting that would have kept them. */
  dropped?: { messages: number; setting: string };
  peers: string[];
  /** Equal slices of time, each with the index of its first row. */
  timeline: { start: number; end: number; slices: { from: number; rows: number; errors: number }[] };
}
