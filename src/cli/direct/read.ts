import { UsageError } from '../../platform/errors.js';
import { contentText } from '../../protocol/content.js';
import type { GlobalOptions } from '../options.js';
import { print, printJson } from '../output.js';
import { address, withHub } from './with-hub.js';

const USAGE = 'read SERVER URI';

export async function read(words: string[], options: GlobalOptions): Promise<void> {
  const { server, subject: uri, rest } = address(words, options, USAGE);
  if (rest.length > 0) throw new UsageError(`Usage: tooldock ${USAGE}`);
  await withHub(server, options, async (hub, signal) => {
    // A recording may stand for several servers.
    const [first, second] = hub.status();
    const result = await hub.readResource({ server: second ? undefined : first?.name, uri }, { signal });
    if (options.json) return printJson(result);
    for (const resource of result.contents) {
      if (!('text' in resource) && !process.stdout.isTTY) process.stdout.write(Buffer.from(resource.blob, 'base64'));
      else print(contentText({ type: 'resource', resource }));
    }
  });
}
