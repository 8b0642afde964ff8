// What an operator's tools ask of the gateway over HTTP.
import { RedisState } from '../platform/redis-state.js';
import type { Route, RouteResponse, ServingStats } from '../server/transport/options.js';
import type { Gateway } from './gateway.js';
import type { Gauge } from './metrics.js';
import type { Upstream } from './upstream.js';

const json = (status: number, value: object): RouteResponse => ({
  status,
  contentType: 'application/json',
  body: `${JSON.stringify(value)}\n`,
});

async function redisIsUp({ shared }: Gateway): Promise<boolean | undefined> {
  if (!(shared instanceof RedisState)) return undefined;
  return shared.ping().then(
    () => true,
    () => false,
  );
}

async function probed({ fleet: { upstreams } }: Gateway): Promise<Upstream[]> {
  await Promise.all(upstreams.map((upstream) => upstream.probe()));
  return upstreams;
}

/** Stateless calls go on without Redis, and one broken server costs only itself, so neither takes a replica out. */
async function readiness(gateway: Gateway, { closing }: ServingStats): Promise<RouteResponse> {
  if (closing || gateway.leaving) return json(503, { status: 'draining' });
  if (!gateway.started) return json(503, { status: 'starting' });
  const upstreams = await probed(gateway);
  const servers = upstreams.map(({ server }) => server);
  const failed = upstreams.filter((upstream) => upstream.failed).map(({ server }) => server);
  // A replica that gets no calls would otherwise never try again.
  for (const server of failed) if (!server.client) server.list().catch(() => {});
  const down = servers.filter((server) => failed.includes(server) || !server.memory.lists);
  if (down.some(({ settings }) => settings.required) || (down.length > 0 && down.length === servers.length)) {
    return json(503, { status: 'failed' });
  }
  return json(200, { status: down.length > 0 || (await redisIsUp(gateway)) === false ? 'degraded' : 'ready' });
}

async function gauges(gateway: Gateway, stats: ServingStats): Promise<Gauge[]> {
  const one = (name: string, help: string, value: number): Gauge => ({ name, help, samples: [[{}, value]] });
  const each = (name: string, help: string, read: (upstream: Upstream) => number): Gauge => ({
    name,
    help,
    samples: gateway.fleet.upstreams.map((upstream) => [{ server: upstream.name }, read(upstream)]),
  });
  const [redis] = await Promise.all([redisIsUp(gateway), probed(gateway)]);
  const { rss, heapUsed } = process.memoryUsage();
  return [
    one('tooldock_requests_in_flight', 'Requests being served.', stats.inFlight),
    one('tooldock_sessions', 'Handshake-era sessions.', stats.sessions),
    one('tooldock_streams', 'Open event streams.', stats.streams),
    one('tooldock_questions_pending', 'Calls that wait for an answer from their caller.', gateway.calls.pending),
    one('tooldock_tasks_running', 'Tasks in local servers that were not yet seen to end.', gateway.tasks.running),
    each('tooldock_server_up', '0 if the server has failed.', ({ failed }) => Number(!failed)),
    each(
      'tooldock_server_processes',
      'Running processes or sessions.',
      ({ pools }) => pools.flatMap(({ servers }) => servers).filter(({ client }) => client).length,
    ),
    each('tooldock_server_queue', 'Calls that wait for a turn.', ({ pools }) =>
      pools.reduce((sum, { waiting }) => sum + waiting, 0),
    ),
    ...(redis === undefined ? [] : [one('tooldock_redis_up', '1 if Redis answers.', Number(redis))]),
    one('process_resident_memory_bytes', 'Resident memory.', rss),
    one('nodejs_heap_size_used_bytes', 'JavaScript heap in use.', heapUsed),
  ];
}

export function operatorRoutes(gateway: Gateway): Record<string, Route> {
  return {
    '/healthz': { public: true, handle: () => json(200, { status: 'alive' }) },
    '/readyz': { public: true, handle: ({ stats }) => readiness(gateway, stats) },
    '/metrics': {
      async handle({ stats, identity }) {
        if (!gateway.access.policyOf(identity).metrics) {
          return { status: 403, body: 'This token may not read the metrics (setting: metrics).\n' };
        }
        const body = gateway.metrics.render(await gauges(gateway, stats));
        return { contentType: 'text/plain; version=0.0.4; charset=utf-8', body };
      },
    },
  };
}
