// What the config and the command line ask the gateway to be. It is made anew for each reload.
import { createHash } from 'node:crypto';
import type { GatewayConfig } from '../../gateway/gateway.js';
import { type GatewaySettings, readSettings } from '../../gateway/settings.js';
import type { ServerSource } from '../../hub/types.js';
import { UsageError } from '../../platform/errors.js';
import { secretValues } from '../../platform/secrets.js';
import { type ChosenServers, chooseServers } from '../servers.js';
import type { ServeFlags } from './options.js';

/** Lists the signatures of the gateways that started this process, outermost first. */
const ANCESTORS = 'TOOLDOCK_GATEWAYS';
const MAX_NESTING = 4;
const DEFAULT_TOKEN_NAME = 'default';

export interface Plan extends ChosenServers, GatewayConfig {}

const ancestors = (): string[] => process.env[ANCESTORS]?.split(',').filter(Boolean) ?? [];

/** Leaves out `env` and `headers`, since the result is shown to the servers. */
function signatureOf(servers: Record<string, ServerSource>): string {
  const places = Object.entries(servers).map(([name, source]) => [
    name,
    'command' in source && [source.command, source.args],
    'url' in source && source.url,
  ]);
  return createHash('sha256').update(JSON.stringify(places)).digest('hex').slice(0, 16);
}

function secretsOf(name: string, source: ServerSource, { config }: ChosenServers): string[] {
  const headers = 'url' in source ? secretValues(source.headers).map((value) => value.replace(/^\w+ +/, '')) : [];
  return [...(config.secrets[name] ?? []), ...headers, ...('command' in source ? secretValues(source.env) : [])];
}

function settingsOf({ config: { gateway } }: ChosenServers, token: string | undefined): GatewaySettings {
  if (gateway && 'problem' in gateway) throw new UsageError(gateway.problem);
  const settings = readSettings(gateway?.settings);
  if (token === undefined || Object.values(settings.tokens).some((named) => named.token === token)) return settings;
  if (!/^[!-~]+$/.test(token)) throw new UsageError('TOOLDOCK_TOKEN must be ASCII, without spaces.');
  if (Object.hasOwn(settings.tokens, DEFAULT_TOKEN_NAME)) {
    throw new UsageError(
      `TOOLDOCK_TOKEN goes by the name "${DEFAULT_TOKEN_NAME}". Rename the config's token of that name.`,
    );
  }
  return { ...settings, tokens: { ...settings.tokens, [DEFAULT_TOKEN_NAME]: { token } } };
}

export function withToken(plan: Plan, token: string): Plan {
  return { ...plan, settings: settingsOf(plan, token) };
}

/** `first` is the plan at the start: servers carry its signature, since a new one would restart them all. */
export async function makePlan(
  words: string[],
  flags: ServeFlags,
  token: string | undefined,
  first?: Plan,
): Promise<Plan> {
  const chosen = await chooseServers(words, flags);
  const signature = signatureOf(chosen.servers);
  if (ancestors().includes(signature) || ancestors().length >= MAX_NESTING) {
    throw new UsageError('This gateway was started by itself, since its config lists it as a server. Take it out.');
  }
  const lineage = [...ancestors(), first?.signature ?? signature].join(',');
  const entries = Object.entries(chosen.servers);
  const marked = entries.map(([name, source]) => [
    name,
    // A server that inherits the environment does not inherit the key to the gateway.
    'command' in source
      ? { ...source, env: { ...(source.inheritEnv && { TOOLDOCK_TOKEN: '' }), ...source.env, [ANCESTORS]: lineage } }
      : source,
  ]);
  return {
    ...chosen,
    servers: Object.fromEntries(marked),
    signature,
    // On stdio the section's tokens, and the variables that they need, play no part.
    settings:
      flags.port === undefined && chosen.config.gateway && 'problem' in chosen.config.gateway
        ? readSettings()
        : settingsOf(chosen, token),
    secrets: Object.setPrototypeOf(
      Object.fromEntries(entries.map(([name, source]) => [name, secretsOf(name, source, chosen)])),
      null,
    ),
  };
}
