import { type Stats, unwatchFile, watchFile } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../platform/errors.js';
import { note } from '../output.js';

/** Polling sees files that do not exist yet, editors that replace a file, and mounted links that are swapped. */
const POLL_INTERVAL = 500;
/** A file that is being saved is empty or missing for a moment. */
const SETTLING_TIME = 100;

/** Calls `reload` when a file changes or on SIGHUP. It gives the files to watch next. Returns a function that stops. */
export function watchConfig(files: string[], reload: () => Promise<string[]>, onHangUp: boolean): () => void {
  let watched: string[] = [];
  let queue = Promise.resolve();
  let stopped = false;
  const watch = (wanted: string[]): void => {
    for (const file of watched) if (!wanted.includes(file)) unwatchFile(file, onStats);
    for (const file of wanted) {
      if (!watched.includes(file)) watchFile(file, { interval: POLL_INTERVAL, persistent: false }, onStats);
    }
    watched = wanted;
  };
  const onChange = (): void => {
    queue = queue
      .then(() => sleep(SETTLING_TIME, undefined, { ref: false }))
      .then(async () => (stopped ? undefined : watch(await reload())))
      .catch((error) => note(`The config was not reloaded, and the last one stays in force: ${messageOf(error)}`));
  };
  // A file that does not exist is reported once at the start, with no time on either side.
  const onStats = (now: Stats, before: Stats): void => {
    if (now.mtimeMs !== 0 || before.mtimeMs !== 0) onChange();
  };
  watch(files);
  if (onHangUp) process.on('SIGHUP', onChange);
  return () => {
    stopped = true;
    watch([]);
  };
}
