import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { bundledServers } from '../../src/servers/index.js';
import { clientOf, textOf } from '../server/helpers.js';
import { root } from '../support/command.js';

export const program = (name) => join(root, `dist/servers/${name}.js`);

/** `call` gives a result's text, and throws it if the tool failed. */
export function caller(client) {
  return async (name, args = {}) => {
    const result = await client.callTool({ name, arguments: args });
    if (result.isError) throw new Error(textOf(result));
    return textOf(result);
  };
}

/** A bundled server in this process, with these environment variables until the test ends. */
export async function useBundled(name, env = {}) {
  for (const [variable, value] of Object.entries(env)) vi.stubEnv(variable, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  return caller(await clientOf(await bundledServers[name].load()));
}
