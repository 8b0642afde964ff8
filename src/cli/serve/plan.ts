// What the config and the command line ask the gateway to be. It is made anew for each reload.
import { createHash } from 'node:crypto';
import { isAbsolute } from 'node:path';
import { SETTING, targetSecrets } from '../../client/secrets.js';
import type { Config } from '../../config/index.js';
import type { GatewayConfig } from '../../gateway/gateway.js';
import { type GatewaySettings, readSettings } from '../../gateway/settings.js';
import type { ServerSource } from '../../hub/types.js';
import { UsageError } from '../../platform/errors.js';
import { note } from '../output.js';
import { type ChosenServers, chooseServers } from '../servers.js';
import type { ServeFlags } from './options.js';

/** Lists the signatures of the gateways that started this process, outermost first. */
const ANCESTORS = 'TOOLDOCK_GATEWAYS';
const MAX_NESTING = 4;
const DEFAULT_TOKEN_NAME = 'default';

export interface Plan extends ChosenServers, GatewayConfig {}

function mapServers<T>(
  servers: Record<string, ServerSource>,
  change: (source: ServerSource, name: string) => T,
): Record<string, T> {
  const entries = Object.entries(servers).map(([name, source]) => [name, change(source, name)]);
  return Object.assign(Object.create(null), Object.fromEntries(entries));
}

/** Leaves out `env` and `headers`, since the result is shown to the servers. */
function signatureOf(servers: Record<string, ServerSource>): string {
  const places = mapServers(servers, (source) =>
    'command' in source ? [source.command, source.args] : 'url' in source && source.url,
  );
  return createHash('sha256').update(JSON.stringify(places)).digest('hex').slice(0, 16);
}

/** A server that inherits the environment does not inherit callers' tokens. */
function withEnvironment(source: ServerSource, lineage: string, { tokens, jwt }: GatewaySettings): ServerSource {
  if (!('command' in source)) return source;
  const keys = [...Object.values(tokens).map(({ token }) => token), jwt?.key?.toString()].filter(Boolean);
  const inherited = source.inheritEnv ? Object.entries(process.env) : [];
  const blanked = inherited.filter(([, value]) => keys.includes(value?.trim())).map(([name]) => [name, '']);
  return { ...source, env: { ...Object.fromEntries(blanked), ...source.env, [ANCESTORS]: lineage } };
}

/** A model needs the paths and plain words in a tool's error to recover from it. */
const secretsOf = (source: ServerSource, configured: string[] = []): string[] => [
  ...configured.filter((value) => !SETTING.test(value) && !isAbsolute(value)),
  ...targetSecrets(source),
];

function sectionOf({ gateway }: Config, { port }: ServeFlags): unknown {
  if (!gateway || 'settings' in gateway) return gateway?.settings;
  if (port !== undefined) throw new UsageError(gateway.problem);
  // An editor does not have the variables that hold the tokens, and stdio does not need them.
  note(`The config's "gateway" section is left out: ${gateway.problem}`);
  return undefined;
}

export function withToken(settings: GatewaySettings, token: string | undefined): GatewaySettings {
  if (token === undefined || Object.values(settings.tokens).some((named) => named.token === token)) return settings;
  if (!/^[!-~]+$/.test(token)) throw new UsageError('TOOLDOCK_TOKEN must be ASCII, without spaces.');
  if (Object.hasOwn(settings.tokens, DEFAULT_TOKEN_NAME)) {
    throw new UsageError(
      `TOOLDOCK_TOKEN goes by the name "${DEFAULT_TOKEN_NAME}". Rename the config's token of that name.`,
    );
  }
  return { ...settings, tokens: { ...settings.tokens, [DEFAULT_TOKEN_NAME]: { token } } };
}

/** `first` is the plan at the start. Servers keep its signature, since a new one would restart them all. */
export async function makePlan(
  words: string[],
  flags: ServeFlags,
  token: string | undefined,
  first?: Plan,
): Promise<Plan> {
  const { named, config, ...chosen } = await chooseServers(words, flags);
  // Removing the last server must not put the bundled ones before the callers.
  const servers = first?.config.found && !config.found && !named ? {} : chosen.servers;
  const signature = signatureOf(servers);
  const ancestors = process.env[ANCESTORS]?.split(',').filter(Boolean) ?? [];
  if (ancestors.includes(signature) || ancestors.length >= MAX_NESTING) {
    throw new UsageError('This gateway was started by itself, since its config lists it as a server. Take it out.');
  }
  const lineage = [...ancestors, first?.signature ?? signature].join(',');
  const settings = withToken(readSettings(sectionOf(config, flags)), token);
  return {
    named,
    config,
    signature,
    settings,
    servers: mapServers(servers, (source) => withEnvironment(source, lineage, settings)),
    configured: config.secrets,
    secrets: mapServers(servers, (source, name) => secretsOf(source, config.secrets[name])),
  };
}
