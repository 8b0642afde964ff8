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
