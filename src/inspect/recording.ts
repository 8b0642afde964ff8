// The recording format: JSON Lines, in which each run adds a header and then one line for each message.
import { messageOf, UsageError } from '../platform/errors.js';
import { isObject, parseJson } from '../platform/json.js';
import type { RpcMessage } from '../protocol/types.js';

export const RECORDING_HEADER = { format: 'tooldock-recording', version: 1 } as const;

export interface RecordedMessage {
  /** Milliseconds since 1970. */
  time: number;
  server: string;
  /** Ids are unique within a connection. It has the form `RUN/NUMBER`. */
  connection: string;
  direction: 'to-server' | 'from-server';
  message: RpcMessage;
}

export const isHeaderLine = (line: string): boolean => line.includes(`"${RECORDING_HEADER.format}"`);

function isRecordedMessage(value: unknown): value is RecordedMessage {
  if (!isObject(value) || !isObject(value.message)) return false;
  const { server, connection, direction } = value;
  return (
    typeof server === 'string' &&
    typeof connection === 'string' &&
    (direction === 'to-server' || direction === 'from-server')
  );
}

/** `name` is what errors call the file. */
export function parseRecording(text: string, name: string): RecordedMessage[] {
  const lines = text
    .split(/\r\n?|\n/)
    .map((line, index) => ({ line: line.trim(), number: index + 1 }))
    .filter(({ line }) => !/^($|#|\/\/)/.test(line));
  if (!isHeaderLine(lines[0]?.line ?? '')) {
    throw new UsageError(
      `${name} is not a recording: its first line is no "${RECORDING_HEADER.format}" header in UTF-8. Make one with --record.`,
    );
  }
  return lines.flatMap(({ line, number }, index) => {
    let value: unknown;
    try {
      value = parseJson(line, Infinity);
    } catch (error) {
      // A run that was killed may end in half a line.
      const next = lines[index + 1]?.line;
      if (line.startsWith('{"time":') && (next === undefined || isHeaderLine(next))) return [];
      throw new UsageError(`${name}, line ${number}: ${messageOf(error)}`);
    }
    if (isRecordedMessage(value)) return [value];
    if (!isObject(value) || value.format !== RECORDING_HEADER.format) {
      throw new UsageError(`${name}, line ${number}: expected "server", "connection", "direction" and "message".`);
    }
    if (Number(value.version) === RECORDING_HEADER.version) return [];
    throw new UsageError(
      `${name} has format version ${value.version}; this tooldock reads ${RECORDING_HEADER.version}.`,
    );
  });
}
