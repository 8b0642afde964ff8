import { InvalidArgumentError } from 'commander';

/** Flags that every command takes, before or after its other words. */
export interface GlobalOptions {
  config?: string;
  /** Command lines to run as servers. */
  stdio?: string[];
  json?: boolean;
  model?: string;
  baseUrl?: string;
  temperature?: number;
  system?: string;
  yes?: boolean;
  context?: string[];
  record?: string;
  verbose?: boolean;
}

/** Reads a flag that may be repeated. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}
