import type { Client } from '../client/client.js';
import type { InputRequest, Result } from '../protocol/types.js';
import type { InputHandler, RequestOptions } from '../rpc/connection.js';
import type { Notify } from '../rpc/service.js';
import type { Links } from './links.js';
import type { Profile } from './profile.js';

/** One request to an upstream server, with what it takes to schedule it. It is also that request's options. */
export interface Job extends RequestOptions {
  /** Jobs of one party come from one client for certain: that of stdio, a handshake-era session, or one request. */
  party: object;
  subject: string;
  /** 0 if its questions cannot be answered. */
  profile: Profile;
  /** The tool that it calls, or else its method. */
  kind: string;
  send(client: Client, job: Job): Promise<Result>;
  onNotification: Notify;
  onInput: InputHandler;
  /** Set when it is sent: the links of the process that has it. */
  links?: Links;
  /** Set when a question came that may have been its own. */
  suspected?: boolean;
  /** Set when its caller was asked for roots, which the process may keep. */
  gaveRoots?: boolean;
  /** A question that it raised and its caller could not be asked. */
  refused?: InputRequest;
}

/** From `onInput`: the job ended before its caller saw the question, which another job of that party may carry. */
export class JobEnded extends Error {}

const MAX_KINDS = 10_000;

/** Which of a server's tools have been seen to ask questions, and which to finish without. */
export class Habits {
  /** Whether the server has asked anything during a call. */
  asks = false;
  readonly #quiet = new Map<string, boolean>();

  isQuiet(kind: string): boolean {
    return this.#quiet.get(kind) === true;
  }

  finished({ kind, suspected }: Job): void {
    if (!suspected && !this.#quiet.has(kind) && this.#quiet.size < MAX_KINDS) this.#quiet.set(kind, true);
  }

  asked({ kind }: Job): void {
    this.asks = true;
    if (this.#quiet.has(kind) || this.#quiet.size < MAX_KINDS) this.#quiet.set(kind, false);
  }
}
