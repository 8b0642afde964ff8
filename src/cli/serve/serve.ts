import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { Gateway } from '../../gateway/gateway.js';
import { operatorRoutes } from '../../gateway/routes.js';
import type { GatewaySettings } from '../../gateway/settings.js';
import { messageOf, UsageError } from '../../platform/errors.js';
import { RedisState, type ServeOptions, type Serving, serve } from '../../server/transport/index.js';
import { hubNotes } from '../hub-notes.js';
import { note, terminalJson } from '../output.js';
import { makeHub } from '../servers.js';
import { openAuditLog } from './audit-log.js';
import { checkFlags, type ServeFlags } from './options.js';
import { makePlan, type Plan, withToken } from './plan.js';
import { watchConfig } from './reload.js';
import { httpSnippet, stdioSnippet } from './snippet.js';

const REPEAT_INTERVAL = 10_000;
const FIXED_AT_START = [
  'allowedHosts',
  'allowedOrigins',
  'redis',
  'redisPrefix',
  'audit',
  'transport',
  'maxWatched',
] as const;

const hasCredentials = ({ tokens, jwt }: GatewaySettings): boolean =>
  jwt !== undefined || Object.keys(tokens).length > 0;

/** A server that is down fails every call in the same words. */
function failureNotes(): (error: unknown) => void {
  let last = { text: '', at: 0 };
  return (error) => {
    const text = messageOf(error);
    if (text === last.text && Date.now() - last.at < REPEAT_INTERVAL) return;
    last = { text, at: Date.now() };
    note(text);
  };
}

async function listen(gateway: Gateway, flags: ServeFlags, settings: GatewaySettings): Promise<Serving> {
  const { jwt } = settings;
  const audience = String(jwt?.audience);
  const options: ServeOptions = {
    ...settings.transport,
    port: flags.port,
    host: flags.host,
    allowedHosts: [...settings.allowedHosts, ...(flags.allowHost ?? [])],
    allowedOrigins: [...settings.allowedOrigins, ...(flags.allowOrigin ?? [])],
    routes: operatorRoutes(gateway),
    exitOnEnd: false,
  };
  if (flags.auth) {
    options.auth = {
      verify: (token) => gateway.access.verify(token),
      authorizationServers: jwt && [jwt.issuer],
      resource: /^https?:/.test(audience) ? audience : undefined,
    };
  }
  return serve(gateway, options).catch((error) => {
    throw error instanceof TypeError ? new UsageError(error.message) : error;
  });
}

/** Resolves on the first signal. A second one does not wait for the calls in flight. */
function untilSignal(): Promise<void> {
  return new Promise((resolve) => {
    let told = false;
    const onSignal = (): void => {
      if (told) process.exit(130);
      told = true;
      resolve();
    };
    process.on('SIGTERM', onSignal).on('SIGINT', () => {
      process.exitCode = 130;
      onSignal();
    });
  });
}

/**
 * Under steady load V8 lets the heap grow far past what is in use. These flags trade a little CPU for about a third
 * of the memory. They come after the start, since a change of flags voids the cached code of modules yet to load.
 */
function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=30');
}

function announce(url: string, flags: ServeFlags, madeToken: string | undefined, { servers }: Plan): void {
  if (flags.json) {
    process.stdout.write(`${terminalJson({ url, token: madeToken, servers: Object.keys(servers) })}\n`);
    return;
  }
  note(`Serving ${Object.keys(servers).join(', ') || 'no servers yet'} at ${url}`);
  if (madeToken) note(`Token: ${madeToken} (new at each start; set TOOLDOCK_TOKEN to keep one)`);
  note(`To use it from an editor:\n${httpSnippet(url, flags.auth ? (madeToken ?? 'YOUR_TOKEN') : undefined)}`);
}

export async function serveGateway(words: string[], flags: ServeFlags): Promise<void> {
  checkFlags(flags);
  const http = flags.port !== undefined;
  const givenToken = process.env.TOOLDOCK_TOKEN?.trim() || undefined;
  const first = await makePlan(words, flags, givenToken);
  const madeToken =
    http && flags.auth && !hasCredentials(first.settings) ? randomBytes(24).toString('base64url') : undefined;
  if (madeToken) first.settings = withToken(first.settings, madeToken);
  const { settings } = first;
  const redisUrl = http ? (flags.redis ?? settings.redis) : undefined;
  if (redisUrl && madeToken)
    throw new UsageError('Replicas need the same token. Set TOOLDOCK_TOKEN, or name tokens in the config.');

  const shared = redisUrl ? new RedisState(redisUrl, { prefix: settings.redisPrefix }) : undefined;
  // A Redis that is down says so itself, and is waited for in the background.
  await shared?.ping().catch((error) => {
    if (error instanceof UsageError) throw error;
  });
  const auditPath = flags.audit ?? settings.audit;
  const audit = auditPath === undefined ? undefined : openAuditLog(auditPath);
  // An older server's lists depend on what it is told of its client, so another command's cached lists will not do.
  const hub = await makeHub(first, flags, { cache: false });
  const gateway = new Gateway(hub, {
    ...first,
    soleClient: !http,
    search: flags.search === true,
    shared,
    onEvent: hubNotes(flags),
    onFailure: failureNotes(),
    onAudit: audit?.write,
  });

  const reload = async (): Promise<string[]> => {
    const plan = await makePlan(words, flags, givenToken ?? madeToken, first);
    const fixed = FIXED_AT_START.filter((name) => !isDeepStrictEqual(plan.settings[name], settings[name]));
    // A slow or broken server must not hold up the next reload, and reports itself.
    gateway.update(plan.servers, plan).catch(() => {});
    const more =
      fixed.length > 0
        ? ` A change to ${fixed.join(', ').replace('transport', "the transport's limits")} needs a restart.`
        : '';
    note(`Reloaded the config.${more}`);
    return plan.config.files;
  };
  const stopWatching = watchConfig(first.config.files, reload, http && !process.stderr.isTTY);
  const signal = untilSignal();
  let serving: Serving | undefined;
  try {
    serving = await listen(gateway, flags, settings);
    if (serving.url) {
      announce(serving.url, flags, madeToken, first);
      await Promise.race([gateway.start(), signal]);
      keepHeapSmall();
    } else if (process.stdin.isTTY)
      note(`Serving on stdio. To use it from an editor:\n${stdioSnippet(words, flags, first)}`);
    const signalled = await Promise.race([serving.closed.then(() => false), signal.then(() => true)]);
    if (signalled) await gateway.finishQuestions(Date.now() + settings.transport.drainTimeout);
  } finally {
    stopWatching();
    const deadline = Date.now() + settings.transport.drainTimeout;
    await serving?.close();
    await gateway.drain(deadline);
    await gateway.close();
    await Promise.all([audit?.close(), shared?.close()]);
  }
}
