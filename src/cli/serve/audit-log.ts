import { createWriteStream, openSync } from 'node:fs';
import type { AuditEntry } from '../../gateway/audit.js';
import { messageOf, UsageError } from '../../platform/errors.js';
import { note, terminalJson } from '../output.js';

export interface AuditLog {
  write(entry: AuditEntry): void;
  close(): Promise<void>;
}

/** `-` is stderr. A new file is readable by its owner alone. */
export function openAuditLog(path: string): AuditLog {
  if (path === '-') return { write: (entry) => note(terminalJson(entry)), close: async () => {} };
  let fd: number;
  try {
    fd = openSync(path, 'a', 0o600);
  } catch (error) {
    throw new UsageError(`The audit log cannot be opened: ${messageOf(error)}`);
  }
  const file = createWriteStream('', { fd }).on('error', (error) => {
    note(`The audit log ${path} cannot be written, and goes on here: ${error.message}`);
  });
  return {
    write: (entry) => (file.writable ? void file.write(`${terminalJson(entry)}\n`) : note(terminalJson(entry))),
    close: () => new Promise((resolve) => file.end(() => resolve())),
  };
}
