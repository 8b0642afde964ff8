import { approvalName, listApprovals, revokeApprovals } from '../../agent/approval-files.js';
import type { GlobalOptions } from '../options.js';
import { note, print, printJson } from '../output.js';
import { oneLine } from '../terminal/style.js';

export const approvedNames = (): string[] => listApprovals().map((approval) => oneLine(approvalName(approval)));

export function printApprovals({ json }: GlobalOptions): void {
  if (json) {
    printJson(listApprovals());
    return;
  }
  const names = approvedNames();
  if (names.length > 0) print(names.join('\n'));
  else note('There are no stored approvals.');
}

/** Returns what to tell the user. */
export const revoke = (name: string): string => `Revoked ${revokeApprovals(name).map(approvalName).join(', ')}.`;
