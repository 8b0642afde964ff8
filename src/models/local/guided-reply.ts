// For models with no tool template. Each reply has two steps: a list of calls, which may be empty and which the
// grammar holds from its first character; then, if nothing new was called, an answer in words.
import { parseJson } from '../../platform/json.js';
import type { AssistantMessage, ModelRequest, ModelTool } from '../types.js';
import type { Engine, Tally } from './engine.js';
import { callGrammar } from './grammar.js';
import { type ProseEvent, readAll, readProse } from './prose.js';
import {
  CALL_CLOSE,
  CALL_OPEN,
  currentRoundsStart,
  spacedJson,
  toTurns,
  type WrittenCall,
  writeCall,
} from './transcript.js';

/** Anything but the start of another call. */
const WORDS = String.raw`root ::= [^<\[{ \n] [^\x00]*`;
const CALL_LIST = `"${CALL_OPEN}[" (call (", " call){0,15})? "]"`;

function describeTools(tools: readonly ModelTool[]): string {
  const list = tools.map(({ name, description, inputSchema: { $schema, ...parameters } }) => ({
    name,
    description,
    parameters,
  }));
  return `You have access to the following tools:
<tools>${spacedJson(list)}</tools>

Make one or more tool calls to answer the user's question, in this format. If no call is needed, make the list empty: [].
${CALL_OPEN}[{"name": "tool_name", "arguments": {"argument": "value"}}]${CALL_CLOSE}`;
}

function writeAssistant({ text, toolCalls }: AssistantMessage): string {
  return toolCalls.length > 0 ? `${CALL_OPEN}[${toolCalls.map(writeCall).join(', ')}]${CALL_CLOSE}` : text;
}

export async function* guidedReply(
  engine: Engine,
  { system = '', messages, tools, temperature = 0, maxTokens, signal }: ModelRequest,
  tally: Tally,
): AsyncGenerator<ProseEvent, WrittenCall[]> {
  const turns = toTurns([system, describeTools(tools)].filter(Boolean).join('\n\n'), messages, writeAssistant);
  const common = { turns, opening: '', temperature, maxTokens, signal, tally };
  const list = await readAll(engine.complete({ ...common, grammar: callGrammar(CALL_LIST, tools) }));
  if (tally.cutOff) return [];
  const made = messages
    .slice(currentRoundsStart(messages))
    .flatMap((message) => (message.role === 'assistant' ? message.toolCalls.map(writeCall) : []));
  const calls = (parseJson(list.slice(CALL_OPEN.length)) as WrittenCall[]).filter(
    (call) => !made.includes(writeCall(call)),
  );
  if (calls.length === 0) yield* readProse(engine.complete({ ...common, grammar: WORDS }));
  return calls;
}
