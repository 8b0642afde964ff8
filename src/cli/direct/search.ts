import type { GlobalOptions } from '../options.js';
import { note, print, printJson, terminalText } from '../output.js';
import { entry, toolSignature } from './summaries.js';
import { withHub } from './with-hub.js';

export type SearchOptions = GlobalOptions & { limit: number; server?: string[] };

export function search(words: string[], options: SearchOptions): Promise<void> {
  return withHub(options.server ?? [], options, async (hub, signal) => {
    await hub.ready({ signal });
    for (const { error } of hub.status()) if (error) note(error);
    const tools = await hub.search(words.join(' '), { limit: options.limit });
    const lines = tools.map((tool) => entry(`${tool.server} ${toolSignature(tool)}`, tool.description, ''));
    if (options.json) printJson({ tools });
    else if (tools.length > 0) print(terminalText(lines.join('\n')));
    else note(`None of the ${hub.tools.length} tools matches. Try other words.`);
  });
}
