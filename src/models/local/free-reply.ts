// For models that know `<tool_call>` blocks, such as Qwen: they write freely, and the grammar holds inside a block.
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

/** Qwen's makers advise against greedy decoding, which makes its reasoning loop. */
const TEMPERATURE = 0.6;

function describeTools(tools: readonly ModelTool[]): string {
  if (tools.length === 0) return '';
  const lines = tools.map(({ name, description, inputSchema: { $schema, ...parameters } }) =>
    spacedJson({ type: 'function', function: { name, description, parameters } }),
  );
  return `# Tools

You may call one or more of these functions to help the user:
<tools>
${lines.join('\n')}
</tools>

Write each call as a JSON object with the function's name and arguments, within ${CALL_OPEN}${CALL_CLOSE} XML tags:
${CALL_OPEN}
{"name": <function-name>, "arguments": <args-json-object>}
${CALL_CLOSE}`;
}

function writeAssistant({ reasoning, text, toolCalls }: AssistantMessage, keepReasoning: boolean): string {
  const blocks = toolCalls.map((call) => `${CALL_OPEN}\n${writeCall(call)}\n${CALL_CLOSE}`);
  const thought = keepReasoning && reasoning ? `<think>\n${reasoning}\n</think>\n\n` : '';
  return thought + [text, ...blocks].filter(Boolean).join('\n');
}

export async function* freeReply(
  engine: Engine,
  { system, messages, tools, temperature = TEMPERATURE, maxTokens, signal }: ModelRequest,
  tally: Tally,
): AsyncGenerator<ProseEvent, WrittenCall[]> {
  const current = currentRoundsStart(messages);
  const instructions = [system, describeTools(tools)].filter(Boolean).join('\n\n');
  const turns = toTurns(instructions, messages, (message, index) => writeAssistant(message, index >= current));
  const common = { turns, temperature, maxTokens, signal, tally };
  const calls: WrittenCall[] = [];
  for (let opening = ''; ; ) {
    const before = yield* readProse(engine.complete({ ...common, opening }), tools.length > 0 ? CALL_OPEN : undefined);
    if (before === undefined) return calls;
    opening += `${before}${CALL_OPEN}\n`;
    const grammar = callGrammar('call "\\n"', tools);
    const call = await readAll(engine.complete({ ...common, opening, grammar }));
    if (tally.cutOff) return calls;
    calls.push(parseJson(call) as WrittenCall);
    opening += call + CALL_CLOSE;
  }
}
