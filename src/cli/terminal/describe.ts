// Words and figures that both the live and the plain display use.
import type { AgentCall } from '../../agent/events.js';
import type { Usage } from '../../models/types.js';
import { terminalJson } from '../output.js';
import { oneLine } from './style.js';

export interface Download {
  what: string;
  received: number;
  total?: number;
}

export const callName = ({ server, tool }: AgentCall): string => (server ? `${server}.${tool}` : tool);

export const callArguments = (call: Pick<AgentCall, 'arguments'>): string =>
  Object.entries(call.arguments)
    .map(([name, value]) => `${oneLine(name)}=${terminalJson(value)}`)
    .join(' ');

export const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`;

export function duration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  const seconds = Math.round(milliseconds / 1000);
  return seconds < 60 ? `${(milliseconds / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export const retryNote = ({ reason, delay }: { reason: string; delay: number }): string =>
  `${reason} Trying again${delay > 0 ? ` in ${duration(delay)}` : ''}.`;

export const byteSize = (bytes: number): string =>
  bytes < 1e9 ? `${(bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0)} MB` : `${(bytes / 1e9).toFixed(2)} GB`;

export function tokenUse({ inputTokens, outputTokens, cachedTokens }: Usage): string {
  const figure = (tokens: number): string => (tokens < 10_000 ? `${tokens}` : `${(tokens / 1000).toFixed(1)}k`);
  const cached = cachedTokens ? ` (${figure(cachedTokens)} cached)` : '';
  return `${figure(inputTokens)} tokens in${cached}, ${figure(outputTokens)} out`;
}

export function progressBar(done: number, total: number): string {
  const share = Math.min(1, Math.max(0, done / total)) || 0;
  const filled = Math.round(share * 20);
  return `${'█'.repeat(filled)}${'░'.repeat(20 - filled)} ${Math.floor(share * 100)}%`;
}

export const downloadProgress = ({ received, total }: Download): string =>
  total
    ? `${progressBar(received, total)}  ${byteSize(received)} of ${byteSize(total)}`
    : received > 0
      ? byteSize(received)
      : '';
