import { UsageError } from '../platform/errors.js';
import { didYouMean } from '../platform/suggest.js';

/** A SERVER word that names nothing. A command that takes other words too can guess better what was meant. */
export class UnknownServerError extends UsageError {
  readonly word: string;
  readonly servers: string[];
  /** What a server may be, after a space. */
  readonly kinds: string;

  constructor(word: string, servers: string[], kinds: string) {
    super(`There is no server "${word}".${didYouMean(word, servers) || kinds}`);
    this.word = word;
    this.servers = servers;
    this.kinds = kinds;
  }
}
