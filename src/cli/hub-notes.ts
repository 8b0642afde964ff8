// Tells the user what servers are doing, on stderr.
import type { HubEvent } from '../hub/types.js';
import { wantsLog } from '../protocol/constants.js';
import type { GlobalOptions } from './options.js';
import { note, terminalJson } from './output.js';

const FIRST_PROGRESS = 2500;
const PROGRESS_INTERVAL = 10_000;

/** The event in words, or nothing if it is not worth a line. */
function describeEvent(event: HubEvent, { verbose }: GlobalOptions): string | undefined {
  const { server } = event;
  switch (event.type) {
    case 'status':
      return event.status.error;
    case 'late':
      return `${server} is still starting. Going on without it; its tools are added when it is ready.`;
    case 'oddity':
      // A null is read as absent, which loses nothing.
      return verbose || event.oddity.kind !== 'null-field' ? `${server}: ${event.oddity.message}` : undefined;
    case 'stderr':
      return verbose ? `[${server}] ${event.line}` : undefined;
    case 'log': {
      const { level, data } = event.message;
      if (!verbose && !wantsLog('warning', level)) return undefined;
      return `[${server}] ${level}: ${typeof data === 'string' ? data : terminalJson(data ?? null)}`;
    }
    default:
      return undefined;
  }
}

/** A listener that prints events, and shows the progress of slow starts. */
export function hubNotes(
  options: GlobalOptions,
  { failures = true }: { failures?: boolean } = {},
): (event: HubEvent) => void {
  const starting = new Map<string, { timer: NodeJS.Timeout; lastLine?: string }>();
  const watch = (server: string, since: number, delay: number): void => {
    const timer = setTimeout(() => {
      const lastLine = starting.get(server)?.lastLine?.slice(0, 120);
      note(
        `${server} is starting (${Math.round((performance.now() - since) / 1000)} s)${lastLine ? `: ${lastLine}` : ''}`,
      );
      watch(server, since, PROGRESS_INTERVAL);
    }, delay).unref();
    starting.set(server, { ...starting.get(server), timer });
  };

  return (event) => {
    const start = starting.get(event.server);
    if (event.type === 'stderr' && start) start.lastLine = event.line;
    if (event.type === 'status' || event.type === 'late') {
      clearTimeout(start?.timer);
      starting.delete(event.server);
    }
    if (event.type === 'status' && event.status.state === 'starting')
      watch(event.server, performance.now(), FIRST_PROGRESS);
    const text = event.type === 'status' && !failures ? undefined : describeEvent(event, options);
    if (text) note(text);
  };
}
