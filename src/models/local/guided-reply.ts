// For models with no tool template. The grammar holds from the first character: a reply is words or a list of calls.
// Such models tend to repeat a call whose result they have, so a list with nothing new gives way to words.
import { isObject, type JsonObject, parseJson } from '../../platform/json.js';
import type { AssistantMessage, Message, ModelRequest, ModelTool } from '../types.js';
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

/** Anything but the start of a tag or of JSON. */
const WORDS = String.raw`[^<\[{ \n] [^\x00]*`;
const CALL_LIST = `"${CALL_OPEN}[" (call (", " call){0,15})? "]"`;

/** Without an example of plain talk, the model calls a tool whatever it is asked. */
const SMALL_TALK: Message[] = [
  { role: 'user', content: [{ type: 'text', text: 'Good morning!' }] },
  { role: 'assistant', text: 'Good morning! How can I help you?', toolCalls: [] },
];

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

/** The calls that were not yet made for the user's latest message, each once. */
function newCalls(calls: WrittenCall[], messages: readonly Message[]): WrittenCall[] {
  const fresh = new Map(calls.map((call) => [writeCall(call), call]));
  for (const message of messages.slice(currentRoundsStart(messages))) {
    if (message.role === 'assistant') for (const call of message.toolCalls) fresh.delete(writeCall(call));
  }
  return [...fresh.values()];
}

export async function* guidedReply(
  engine: Engine,
  { system, messages, tools, temperature = 0, maxTokens, signal }: ModelRequest,
  tally: Tally,
): AsyncGenerator<ProseEvent, WrittenCall[]> {
  const instructions = [system, describeTools(tools)].filter(Boolean).join('\n\n');
  const turns = toTurns(instructions, [...SMALL_TALK, ...messages], writeAssistant);
  const write = (grammar: string, opening = ''): AsyncIterable<string> =>
    engine.complete({ turns, opening, grammar, temperature, maxTokens, signal, tally });

  const before = yield* readProse(write(`root ::= ${WORDS} | "${CALL_OPEN}" [^\\x00]*`), CALL_OPEN);
  if (before === undefined) return [];
  const list = await readAll(write(callGrammar(CALL_LIST, tools), before));
  if (tally.cutOff) return [];
  const calls = newCalls(parseJson(list.slice(CALL_OPEN.length)) as WrittenCall[], messages);
  if (calls.length === 0 && !before) yield* readProse(write(`root ::= ${WORDS}`), CALL_OPEN);
  return calls;
}
