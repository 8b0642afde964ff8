import { text as readAll } from 'node:stream/consumers';
import { stringifyJson } from '../../platform/json.js';
import { contentText } from '../../protocol/content.js';
import type { Progress } from '../../protocol/types.js';
import type { GlobalOptions } from '../options.js';
import { note, print, printJson } from '../output.js';
import { readJsonArguments, readPairs, typedArguments } from './pairs.js';
import { address, withHub } from './with-hub.js';

export type CallOptions = GlobalOptions & { args?: string; timeout?: number };

function showProgress({ progress, total, message }: Progress): void {
  note([total === undefined ? progress : `${progress}/${total}`, message].join(' ').trim());
}

export async function call(words: string[], options: CallOptions): Promise<void> {
  const { server, subject, rest } = address(words, options, 'call SERVER TOOL [key=value...]');
  const pairs = readPairs(rest);
  const given = readJsonArguments(options.args === '-' ? await readAll(process.stdin) : (options.args ?? '{}'));

  await withHub(server, options, async (hub, signal) => {
    const tool = await hub.liveTool(subject, { signal });
    const params = { name: tool.qualifiedName, arguments: { ...given, ...typedArguments(pairs, tool.inputSchema) } };
    const onprogress = process.stderr.isTTY || options.verbose ? showProgress : undefined;
    const result = await hub.callTool(params, { signal, onprogress, timeout: options.timeout });
    if (result.isError) process.exitCode = 1;
    if (options.json) return printJson(result);

    const onlyStructured = result.content.length === 0 && result.structuredContent !== undefined;
    const text = onlyStructured
      ? stringifyJson(result.structuredContent, 2)
      : result.content.map(contentText).join('\n');
    if (result.isError) note(`${tool.server}: ${tool.name} failed: ${text}`);
    else if (text !== '') print(text);
  });
}
