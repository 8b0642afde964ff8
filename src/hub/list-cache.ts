// What is known of a server between runs. A copy that cannot be read or written only costs a start.
import { readFileSync } from 'node:fs';
import { writeAtomically } from '../platform/files.js';
import { homePath } from '../platform/home.js';
import { isObject, parseJson, stringifyJson } from '../platform/json.js';
import type { ServerDescription } from '../rpc/connection.js';
import type { Fingerprint } from './fingerprint.js';
import { type Lists, NO_LISTS } from './lists.js';

const FORMAT_VERSION = 1;

export interface Failure {
  message: string;
  at: number;
  /** Failures in a row. */
  count: number;
}

export interface Remembered {
  description?: ServerDescription;
  lists?: Lists;
  listedAt?: number;
  failure?: Failure;
}

function isWhole(lists: Lists): boolean {
  return Object.keys(NO_LISTS).every((name) => lists[name as keyof Lists].every(isObject));
}

export class ListCache {
  #fingerprint: Fingerprint;
  #writing: Promise<void> = Promise.resolve();

  constructor(fingerprint: Fingerprint) {
    this.#fingerprint = fingerprint;
  }

  get #path(): string {
    return homePath('cache', 'lists', `${this.#fingerprint.id}.json`);
  }

  moveTo(fingerprint: Fingerprint): void {
    this.#fingerprint = fingerprint;
  }

  read(): Remembered {
    try {
      const { version, revision, ...remembered } = parseJson(readFileSync(this.#path, 'utf8'), Infinity) as Remembered &
        Record<'version' | 'revision', unknown>;
      const whole = !remembered.lists || isWhole(remembered.lists);
      return version === FORMAT_VERSION && revision === this.#fingerprint.revision && whole ? remembered : {};
    } catch {
      return {};
    }
  }

  write(remembered: Remembered): void {
    const text = stringifyJson({ version: FORMAT_VERSION, revision: this.#fingerprint.revision, ...remembered });
    const path = this.#path;
    this.#writing = this.#writing.then(() => writeAtomically(path, text, { durable: false })).catch(() => {});
  }

  written(): Promise<void> {
    return this.#writing;
  }
}
