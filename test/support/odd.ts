import { existsSync, readFileSync } from 'node:fs';
import { fixture } from './command.js';

/** The config of a server with the given faults. */
export const odd = (faults = '', env = {}) => ({
  command: process.execPath,
  args: [fixture('odd-server.mjs'), ...faults.split(' ').filter(Boolean)],
  env: { NODE_EXTRA_CA_CERTS: '', ...env },
});

export const linesOf = (path) => (existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : []);

export const textOf = async (peer, name, args = {}, options = undefined) =>
  (await peer.callTool({ name, arguments: args }, options)).content[0].text;

export { isRunning } from './processes.mjs';
