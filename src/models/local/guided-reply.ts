// For models with no tool template. Each reply has two steps: a list of calls, which may be empty and which the
// grammar holds from its first character; then, if nothing new was called, an answer in words.
import { isObject, type JsonObject, parseJson } from '../../platform/json.js';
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

function typeOf(schema: unknown): string {
  if (!isObject(schema)) return 'any';
  if (Array.isArray(schema.enum)) return schema.enum.map(spacedJson).join(' | ');
  if (schema.type === 'array') return `(${typeOf(schema.items)})[]`;
  if (isObject(schema.properties)) return `{${membersOf(schema)}}`;
  return typeof schema.type === 'string' ? schema.type : 'any';
}

function membersOf({ properties, required }: JsonObject): string {
  const mark = (name: string): string => (Array.isArray(required) && required.includes(name) ? '' : '?');
  const members = Object.entries(isObject(properties) ? properties : {});
  return members.map(([name, schema]) => `${name}${mark(name)}: ${typeOf(schema)}`).join(', ');
}

/** Signatures take about half the time to read that schemas do, and the grammar supplies the rest. */
function describeTools(tools: readonly ModelTool[]): string {
  const lines = tools.map(
    ({ name, description = '', inputSchema }) => `${name}(${membersOf(inputSchema)}): ${description}`,
  );
  return `You have access to the following tools:
<tools>
${lines.join('\n')}
</tools>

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
  const made = new Set(
    messages
      .slice(currentRoundsStart(messages))
      .flatMap((message) => (message.role === 'assistant' ? message.toolCalls.map(writeCall) : [])),
  );
  const calls: WrittenCall[] = [];
  for (const call of parseJson(list.slice(CALL_OPEN.length)) as WrittenCall[]) {
    if (!made.has(writeCall(call))) calls.push(call);
    made.add(writeCall(call));
  }
  if (calls.length === 0) yield* readProse(engine.complete({ ...common, grammar: WORDS }));
  return calls;
}
