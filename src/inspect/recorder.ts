import { appendFileSync, openSync, readSync } from 'node:fs';
import type { HubOptions } from '../hub/types.js';
import { messageOf, UsageError } from '../platform/errors.js';
import { stringifyJson } from '../platform/json.js';
import { isHeaderLine, RECORDING_HEADER } from './recording.js';
import type { Secrets } from './secrets.js';

/** Gives the file and whether it had content. Only a recording is added to. */
function openRecordingFile(path: string): { file: number; continued: boolean } {
  const start = Buffer.alloc(256);
  let file: number;
  let length: number;
  try {
    file = openSync(path, 'a+', 0o600);
    length = readSync(file, start, 0, start.length, 0);
  } catch (error) {
    throw new UsageError(`Cannot record to ${path}: ${messageOf(error)}`);
  }
  if (length > 0 && !isHeaderLine(start.toString())) {
    throw new UsageError(`${path} exists and is not a recording, so it is left alone. Record to another file.`);
  }
  return { file, continued: length > 0 };
}

/** A hub's `onMessage` that appends to a file. Each line is written at once, since editors kill their servers. */
export function recordTo(
  path: string,
  secrets: Secrets,
  onFailure: (message: string) => void,
): HubOptions['onMessage'] {
  const { file, continued } = openRecordingFile(path);
  const run = crypto.randomUUID().slice(0, 8);
  let failed = false;
  const append = (line: string): void => {
    try {
      if (!failed) appendFileSync(file, `${line}\n`);
    } catch (error) {
      failed = true;
      onFailure(`The recording ${path} stops here: ${messageOf(error)}`);
    }
  };
  // The newline ends whatever half line an earlier run left.
  append((continued ? '\n' : '') + stringifyJson(RECORDING_HEADER));
  return (server, direction, message, number) => {
    const connection = `${run}/${number}`;
    append(stringifyJson({ time: Date.now(), server, connection, direction, message: secrets.mask(message, server) }));
  };
}
