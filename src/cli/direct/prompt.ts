import { LocalError } from '../../platform/errors.js';
import { contentText } from '../../protocol/content.js';
import type { GlobalOptions } from '../options.js';
import { print, printJson } from '../output.js';
import { promptArguments, readPairs } from './pairs.js';
import { address, withHub } from './with-hub.js';

export async function prompt(words: string[], options: GlobalOptions): Promise<void> {
  const { server, subject, rest } = address(words, options, 'prompt SERVER NAME [key=value...]');
  const pairs = readPairs(rest);
  await withHub(server, options, async (hub, signal) => {
    await hub.refresh({ signal });
    const failure = hub.status()[0]?.error;
    if (failure) throw new LocalError('start_failed', failure);
    const params = { name: subject, arguments: promptArguments(pairs, hub.findPrompt(subject)) };
    const result = await hub.getPrompt(params, { signal });
    if (options.json) return printJson(result);
    const labelled = result.messages.some(({ role }) => role !== 'user');
    print(
      result.messages.map(({ role, content }) => (labelled ? `${role}: ` : '') + contentText(content)).join('\n\n'),
    );
  });
}
