import type { AgentLimits } from '../../agent/options.js';
import type { GlobalOptions } from '../options.js';

export interface ChatOptions extends GlobalOptions, AgentLimits {
  continue?: boolean;
  /** `true` lets the user choose. */
  resume?: string | true;
  save: boolean;
  /** Seconds to wait for the first piped byte. 0 leaves standard input alone. */
  stdinWait?: number;
  maxStdinBytes?: number;
}

/** Each sets the agent's limit of the same name. */
export const LIMIT_FLAGS: Record<string, string> = {
  '--max-rounds': 'model requests for one question (default: 30)',
  '--max-repeats': 'rounds in a row that only repeat calls (default: 5)',
  '--max-result-chars': 'characters of a result that the model sees at once (default: 40000)',
  '--max-image-bytes': 'bytes of images in one result (default: 3750000)',
  '--max-tools': 'tools shown to the model; past that, it searches (default: 128)',
  '--max-tool-tokens': 'the same, in tokens of their definitions (default: 12000)',
  '--max-server-context-chars': "characters of one server's instructions and resources (default: 8000)",
  '--max-context-chars': 'the same, for all servers together (default: 24000)',
};

/** The agent names its limits as the library does; here the user needs the flag. */
export function withFlagNames(message: string): string {
  return message.replace(/\bmax(?:[A-Z][a-z]+)+\b/g, (name) => {
    const flag = `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
    return flag in LIMIT_FLAGS ? flag : name;
  });
}
