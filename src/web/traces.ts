// The Trace view: the live trace, and a recording opened beside it.
import type { ModelExchange } from '../agent/events.js';
import { parseRecording, type RecordedMessage } from '../inspect/recording.js';
import type { Secrets } from '../inspect/secrets.js';
import { UsageError } from '../platform/errors.js';
import type { Board } from './board.js';
import { Trace, type TraceLimits } from './trace.js';

export type TraceSource = 'live' | 'recording';

/** Finer than `Date.now()`, since many calls take less than a millisecond. */
const now = (): number => performance.timeOrigin + performance.now();

export class Traces {
  readonly #limits: TraceLimits;
  readonly #board: Board;
  readonly #secrets: Secrets;
  readonly #run = crypto.randomUUID().slice(0, 8);
  readonly #live: Trace;
  #recording: Trace | undefined;
  #version = 0;

  constructor(limits: TraceLimits, board: Board, secrets: Secrets) {
    this.#limits = limits;
    this.#board = board;
    this.#secrets = secrets;
    this.#live = new Trace(limits);
  }

  get(source: TraceSource): Trace {
    const trace = source === 'recording' ? this.#recording : this.#live;
    if (!trace) throw new UsageError('No recording is open.');
    return trace;
  }

  onMessage(server: string, direction: RecordedMessage['direction'], sent: unknown, connection: number): void {
    const time = now();
    const message = this.#secrets.mask(sent, server) as RecordedMessage['message'];
    this.#live.addMessage({ time, server, connection: `${this.#run}/${connection}`, direction, message });
    this.#changed();
  }

  onModel(exchange: ModelExchange): void {
    const { id, type, model, purpose } = exchange;
    this.#live.addModelExchange({ ...this.#secrets.mask(exchange), id, type, model, purpose } as ModelExchange, now());
    this.#changed();
  }

  onServerGone(server: string): void {
    this.#live.giveUp(server);
    this.#changed();
  }

  clear(): void {
    this.#live.clear();
    this.#changed();
  }

  openRecording(name: string, text: string): void {
    const trace = new Trace(this.#limits);
    for (const line of parseRecording(text, name)) {
      trace.addMessage({ ...line, time: Number(line.time) || 0, message: this.#secrets.mask(line.message) });
    }
    trace.giveUp();
    this.#recording = trace;
    const id = crypto.randomUUID();
    this.#board.post('recording', () => ({ id, name }));
  }

  closeRecording(): void {
    this.#recording = undefined;
    this.#board.post('recording');
  }

  #changed(): void {
    this.#version++;
    this.#board.post('trace', () => this.#version);
  }
}
