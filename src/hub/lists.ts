// Keeps a running server's lists current.
import type { Client } from '../client/client.js';
import type { Prompt, Resource, ResourceTemplateInfo, Tool } from '../protocol/types.js';
import type { RequestOptions } from '../rpc/connection.js';

export interface Lists {
  tools: Tool[];
  prompts: Prompt[];
  resources: Resource[];
  resourceTemplates: ResourceTemplateInfo[];
  /** The texts of the resources annotated for the assistant. */
  forAssistant: { uri: string; text: string }[];
}

export const NO_LISTS: Lists = { tools: [], prompts: [], resources: [], resourceTemplates: [], forAssistant: [] };
export const TOPICS = ['tools', 'prompts', 'resources'] as const;
export type Topic = (typeof TOPICS)[number];

/** A hung list of prompts or resources must not hold up a server's tools for long. */
const SIDE_LIST: RequestOptions = { timeout: 5000 };
/** Well above what a system prompt takes from one server. */
const MAX_ASSISTANT_RESOURCES = 32;
const MAX_ASSISTANT_CHARACTERS = 200_000;
const MIN_NOTICE_INTERVAL = 200;

async function readForAssistant(client: Client, resources: Resource[]): Promise<Lists['forAssistant']> {
  const wanted = resources
    .filter((resource) => resource.annotations?.audience?.includes('assistant'))
    .sort((a, b) => (b.annotations?.priority ?? 0.5) - (a.annotations?.priority ?? 0.5))
    .slice(0, MAX_ASSISTANT_RESOURCES);
  const read = await Promise.allSettled(wanted.map(({ uri }) => client.readResource({ uri }, SIDE_LIST)));
  let room = MAX_ASSISTANT_CHARACTERS;
  return wanted.flatMap(({ uri }, index) => {
    const outcome = read[index];
    const contents = outcome?.status === 'fulfilled' ? outcome.value.contents : [];
    const text = contents
      .flatMap((item) => ('text' in item ? [item.text] : []))
      .join('\n')
      .slice(0, room);
    room -= text.length;
    return text === '' ? [] : [{ uri, text }];
  });
}

async function readTopic(client: Client, topic: Topic, timeout: number): Promise<Partial<Lists> & { ttlMs?: number }> {
  if (topic === 'tools') {
    const { tools, ttlMs } = await client.listTools({}, { timeout });
    return { tools, ttlMs };
  }
  if (topic === 'prompts') {
    const { prompts, ttlMs } = await client.listPrompts({}, SIDE_LIST);
    return { prompts, ttlMs };
  }
  const [{ resources, ttlMs }, { resourceTemplates }] = await Promise.all([
    client.listResources({}, SIDE_LIST),
    client.listResourceTemplates({}, SIDE_LIST).catch(() => NO_LISTS),
  ]);
  return { resources, resourceTemplates, forAssistant: await readForAssistant(client, resources), ttlMs };
}

export interface ListObserver {
  onLists(topic: Topic, part: Partial<Lists>): void;
  onError(topic: Topic, error: unknown): void;
}

export class LiveLists {
  readonly #client: Client;
  readonly #timeout: number;
  readonly #observer: ListObserver;
  readonly #expires: Record<Topic, number> = { tools: 0, prompts: 0, resources: 0 };
  readonly #reading = new Map<Topic, Promise<void>>();
  /** Topics that changed after their last reading began. */
  readonly #changed = new Set<Topic>(TOPICS);
  readonly #pausing = new Set<Topic>();

  constructor(client: Client, timeout: number, observer: ListObserver) {
    this.#client = client;
    this.#timeout = timeout;
    this.#observer = observer;
    const [toolsListChanged, promptsListChanged, resourcesListChanged] = TOPICS.map((topic) => this.#announces(topic));
    if (!toolsListChanged && !promptsListChanged && !resourcesListChanged) return;
    const filter = { toolsListChanged, promptsListChanged, resourcesListChanged };
    client.subscribe(filter, (method) => this.#onNotice(method), { background: true }).catch(() => {});
  }

  /** Reads a topic again if its `ttlMs` has run out or it has changed. Only a failure to list tools rejects. */
  async freshen(topic: Topic, force: boolean = false): Promise<void> {
    if (force) this.#changed.add(topic);
    const earlier = this.#reading.get(topic);
    if (earlier) await earlier;
    if (this.#changed.has(topic) || (!earlier && performance.now() >= this.#expires[topic])) await this.#read(topic);
  }

  /** Whether the tools can be trusted without asking: they are in date, or a change would have been announced. */
  get toolsAreCurrent(): boolean {
    if (this.#changed.has('tools') || this.#reading.has('tools')) return false;
    return this.#announces('tools') || performance.now() < this.#expires.tools;
  }

  #announces(topic: Topic): boolean {
    return this.#client.server.capabilities[topic]?.listChanged === true;
  }

  #read(topic: Topic): Promise<void> {
    const reading = this.#reading.get(topic) ?? this.#readNow(topic).finally(() => this.#reading.delete(topic));
    this.#reading.set(topic, reading);
    return reading;
  }

  async #readNow(topic: Topic): Promise<void> {
    this.#changed.delete(topic);
    try {
      const { ttlMs, ...part } = await readTopic(this.#client, topic, this.#timeout);
      this.#expires[topic] = performance.now() + (ttlMs ?? (this.#announces(topic) ? Infinity : 0));
      this.#observer.onLists(topic, part);
    } catch (error) {
      if (topic === 'tools') {
        this.#changed.add(topic);
        throw error;
      }
      // Asking again for each question would cost the wait each time.
      this.#expires[topic] = performance.now() + 60_000;
      this.#observer.onError(topic, error);
    }
  }

  /** The first notice is acted on at once; a storm of them costs five readings a second. */
  #onNotice(method: string): void {
    const topic = TOPICS.find((each) => method === `notifications/${each}/list_changed`);
    if (!topic) return;
    this.#changed.add(topic);
    if (!this.#pausing.has(topic)) void this.#followNotices(topic);
  }

  async #followNotices(topic: Topic): Promise<void> {
    this.#pausing.add(topic);
    try {
      while (this.#changed.has(topic)) {
        await this.freshen(topic);
        await new Promise((resolve) => setTimeout(resolve, MIN_NOTICE_INTERVAL).unref());
      }
    } catch (error) {
      this.#observer.onError(topic, error);
    }
    this.#pausing.delete(topic);
  }
}
