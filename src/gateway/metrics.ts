// Counts requests, in Prometheus's text format. No label names a caller.
import type { Visit } from './visit.js';

export type Outcome = 'ok' | 'tool_error' | 'input_required' | 'task' | 'error' | 'cancelled' | 'rate_limited' | 'busy';

type Labels = Record<string, string>;
export interface Gauge {
  name: string;
  help: string;
  samples: [labels: Labels, value: number][];
}

/** In seconds. */
const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60, 300];
/** Callers choose the method, and must not be able to make series without end. */
const KNOWN_METHODS = new Set([
  ...['server/discover', 'subscriptions/listen', 'completion/complete', 'tasks/get', 'tasks/update', 'tasks/cancel'],
  ...['tools/list', 'tools/call', 'prompts/list', 'prompts/get'],
  ...['resources/list', 'resources/templates/list', 'resources/read'],
]);

interface Series {
  outcomes: Partial<Record<Outcome, number>>;
  /** One more than there are bounds. */
  buckets: number[];
  seconds: number;
}

export const knownMethod = (method: string): string => (KNOWN_METHODS.has(method) ? method : 'other');

function sample(name: string, labels: Labels, value: number): string {
  const escaped = (text: string): string => text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');
  const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escaped(text)}"`);
  return `${name}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${value}`;
}

const heading = (name: string, type: string, help: string): string => `# HELP ${name} ${help}\n# TYPE ${name} ${type}`;

export class Metrics {
  /** By server, then by method. */
  readonly #series = new Map<string, Map<string, Series>>();
  /** By HTTP status. */
  readonly #refusals = new Map<number, number>();

  recordRefusal(status: number): void {
    this.#refusals.set(status, (this.#refusals.get(status) ?? 0) + 1);
  }

  record({ server = '', request }: Visit, outcome: Outcome, milliseconds: number): void {
    const method = knownMethod(request.method);
    let methods = this.#series.get(server);
    if (!methods) {
      methods = new Map();
      this.#series.set(server, methods);
    }
    let series = methods.get(method);
    if (!series) {
      series = { outcomes: {}, buckets: Array(BUCKETS.length + 1).fill(0), seconds: 0 };
      methods.set(method, series);
    }
    const seconds = milliseconds / 1000;
    let bucket = 0;
    while (seconds > (BUCKETS[bucket] ?? Infinity)) bucket++;
    series.outcomes[outcome] = (series.outcomes[outcome] ?? 0) + 1;
    series.buckets[bucket] = (series.buckets[bucket] ?? 0) + 1;
    series.seconds += seconds;
  }

  render(gauges: Gauge[]): string {
    const [total, duration] = ['tooldock_requests_total', 'tooldock_request_duration_seconds'];
    const counts = [heading(total, 'counter', 'Requests that have ended.')];
    const times = [heading(duration, 'histogram', 'How long they took.')];
    for (const [server, methods] of this.#series) {
      for (const [method, { outcomes, buckets, seconds }] of methods) {
        const labels = { method, server };
        for (const [outcome, count] of Object.entries(outcomes))
          counts.push(sample(total, { ...labels, outcome }, count));
        let count = 0;
        for (const [at, inBucket] of buckets.entries()) {
          count += inBucket;
          times.push(sample(`${duration}_bucket`, { ...labels, le: String(BUCKETS[at] ?? '+Inf') }, count));
        }
        times.push(sample(`${duration}_sum`, labels, seconds), sample(`${duration}_count`, labels, count));
      }
    }
    const refused = 'tooldock_refusals_total';
    counts.push(heading(refused, 'counter', 'Requests turned away before they were read or run.'));
    for (const [status, count] of this.#refusals) counts.push(sample(refused, { status: String(status) }, count));
    const levels = gauges.flatMap(({ name, help, samples }) => [
      heading(name, 'gauge', help),
      ...samples.map(([labels, value]) => sample(name, labels, value)),
    ]);
    return `${[...counts, ...times, ...levels].join('\n')}\n`;
  }
}
