// Decides which servers to start so that their lists are known, and how long to wait for them.
import { retryDelay } from './backoff.js';
import type { ManagedServer } from './managed-server.js';
import { Slots } from './slots.js';
import type { HubEvent, HubOptions } from './types.js';

const DEFAULT_PATIENCE = 8000;
const DEFAULT_PARALLEL_STARTS = 8;
const BACKGROUND_STARTS = 2;
const MAX_SLOT_TIME = 5000;

export class Readiness {
  readonly #options: HubOptions;
  readonly #emit: (event: HubEvent) => void;
  readonly #slots: Slots;
  readonly #backgroundSlots = new Slots(BACKGROUND_STARTS, MAX_SLOT_TIME);
  readonly #listing = new WeakMap<ManagedServer, Promise<void>>();
  /** Servers that were waited for once, in vain. */
  readonly #late = new WeakSet<ManagedServer>();

  constructor(options: HubOptions, emit: (event: HubEvent) => void) {
    this.#options = options;
    this.#emit = emit;
    this.#slots = new Slots(options.maxParallelStarts ?? DEFAULT_PARALLEL_STARTS, MAX_SLOT_TIME);
  }

  /** Reads every list anew. A failure shows in that server's status. */
  async refresh(servers: ManagedServer[]): Promise<void> {
    await Promise.allSettled(servers.map((server) => this.#slots.run(() => server.list(true))));
  }

  async wait(servers: ManagedServer[]): Promise<void> {
    const isListed = (server: ManagedServer): boolean => server.memory.lists !== undefined;
    const noneListed = !servers.some(isListed);
    const insisted: Promise<unknown>[] = [];
    const awaited = new Map<ManagedServer, Promise<unknown>>();
    const firstTimers = servers.some((server) => !isListed(server) && !server.memory.failure);

    for (const server of servers) {
      const { failure, isDayOld } = server.memory;
      const due = !failure || retryDelay(failure) === 0;
      const { required } = server.settings;
      if (server.state === 'running') awaited.set(server, server.list().catch(ignore));
      else if (isListed(server)) {
        if (isDayOld && due) this.#list(server, this.#backgroundSlots, () => server.listAndStop()).catch(ignore);
      } else if (required || this.#options.waitFor?.includes(server.name)) {
        const listing = this.#list(server);
        insisted.push(required ? listing : listing.catch(ignore));
      } else if ((noneListed && !firstTimers) || (!failure && !this.#late.has(server))) {
        awaited.set(server, this.#list(server).catch(ignore));
      } else if (due) this.#list(server).catch(ignore);
    }

    let timer: NodeJS.Timeout | undefined;
    const patience = new Promise((resolve) => {
      timer = setTimeout(resolve, this.#options.patience ?? DEFAULT_PATIENCE);
    });
    const pending = new Set([...awaited].map(([server, done]) => done.then(() => awaited.delete(server))));
    try {
      await Promise.all([...insisted, Promise.race([Promise.all(pending), patience])]);
      while (awaited.size > 0 && !servers.some(isListed)) await Promise.race(awaited.values());
    } finally {
      clearTimeout(timer);
    }
    for (const server of awaited.keys()) if (!isListed(server)) this.#goOnWithout(server);
  }

  #list(server: ManagedServer, slots: Slots = this.#slots, job = (): Promise<void> => server.list()): Promise<void> {
    const listing = this.#listing.get(server) ?? slots.run(job).finally(() => this.#listing.delete(server));
    this.#listing.set(server, listing);
    return listing;
  }

  #goOnWithout(server: ManagedServer): void {
    if (this.#late.has(server)) return;
    this.#late.add(server);
    // This run may end before the start fails, and the next must not wait for it again.
    if (server.state === 'starting') server.memory.saveFailure(`${server.name} was still starting when last tried.`);
    this.#emit({ type: 'late', server: server.name });
  }
}

function ignore(): void {}
