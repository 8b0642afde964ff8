// A browser opens only six connections to one host. So an action that may take long holds none:
// its replies travel on the page's line, which is the connection that the page watches the state on.
import { messageOf, UsageError } from '../platform/errors.js';
import type { ActionContext, Outcome } from './outcome.js';

/** The page picks both names. */
export interface Ticket {
  line: string;
  call: number;
}

export type LineReply = { call: number } & (Outcome | { update: unknown });

export class Lines {
  readonly #open = new Map<string, { send: ActionContext['send']; calls: Map<number, AbortController> }>();

  /** Its calls are cancelled when it closes. */
  open(name: string, { send, signal }: ActionContext): void {
    const calls = new Map<number, AbortController>();
    this.#open.set(name, { send, calls });
    signal.addEventListener('abort', () => {
      this.#open.delete(name);
      for (const controller of calls.values()) controller.abort();
    });
  }

  begin({ line, call }: Ticket, work: (context: ActionContext) => Promise<Outcome>): void {
    const found = this.#open.get(line);
    if (!found) throw new UsageError('The connection to tooldock ended.');
    const controller = new AbortController();
    const send = (reply: LineReply): Promise<void> => found.send({ reply });
    found.calls.set(call, controller);
    work({ signal: controller.signal, send: (update) => send({ call, update }) })
      .then((outcome) => send({ call, ...outcome }))
      .catch((error) => send({ call, error: { message: messageOf(error) } }))
      .finally(() => found.calls.delete(call));
  }

  cancel({ line, call }: Ticket): void {
    this.#open.get(line)?.calls.get(call)?.abort();
  }
}
