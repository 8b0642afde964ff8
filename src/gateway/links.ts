import { LINK_VISITED } from '../legacy/links.js';
import { isObject } from '../platform/json.js';
import type { Params } from '../protocol/types.js';
import type { ClientSession } from '../rpc/service.js';

/** A server need never say that a link was visited, so the oldest make way. */
const MAX_LINKS = 1000;

/** Who was given each link of one process, and may hear that it was visited. Only the handshake era has that news. */
export class Links {
  readonly #givenTo = new Map<string, ClientSession | undefined>();

  /** `link` is the parameters of an elicitation. */
  add(link: unknown, session: ClientSession | undefined): void {
    const id = isObject(link) && link.elicitationId;
    if (typeof id !== 'string') return;
    // An id that two clients were given says nothing about which of them it means.
    this.#givenTo.set(id, this.#givenTo.has(id) && this.#givenTo.get(id) !== session ? undefined : session);
    const [oldest] = this.#givenTo.keys();
    if (this.#givenTo.size > MAX_LINKS) this.#givenTo.delete(oldest as string);
  }

  visited(params: Params): void {
    this.#givenTo.get(params.elicitationId as string)?.notify(LINK_VISITED, params);
    this.#givenTo.delete(params.elicitationId as string);
  }
}
