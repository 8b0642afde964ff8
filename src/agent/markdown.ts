import { stringifyJson } from '../platform/json.js';
import { type History, messageText } from './history.js';

/** A fence longer than any run of backticks in the text, so that the text cannot close it. */
function fenced(text: string, language = ''): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

const literal = (text: string): string => text.replace(/\s+/g, ' ').replace(/[\\`*[\]<>]|__/g, '\\$&');

export function toMarkdown(title: string, { messages, wholeResults }: History): string {
  const blocks = [`# ${literal(title)}`];
  for (const [index, message] of messages.entries()) {
    if (message.role === 'user') blocks.push('## User', messageText(message));
    else if (message.role === 'tool') {
      const text = wholeResults.get(message.callId) ?? messageText(message);
      blocks.push(`${message.isError ? 'Error from' : 'Result of'} ${literal(message.name)}:`, fenced(text));
    } else {
      if (messages[index - 1]?.role !== 'tool') blocks.push('## Assistant');
      if (message.text) blocks.push(message.text);
      for (const call of message.toolCalls) {
        blocks.push(`Call to ${literal(call.name)}:`, fenced(stringifyJson(call.arguments, 2), 'json'));
      }
    }
  }
  return `${blocks.join('\n\n')}\n`;
}
