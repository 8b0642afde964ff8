import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, vi } from 'vitest';
import { loadConfig } from '../../src/config/index.js';
import { runCommand, scratch } from '../support/command.js';

/** Each test gets a new tooldock home, user's home and project folder. */
export const place = { home: '', user: '', project: '' };

beforeEach(() => {
  Object.assign(place, { home: scratch(), user: scratch(), project: scratch() });
  vi.stubEnv('TOOLDOCK_HOME', place.home);
  for (const name of ['HOME', 'USERPROFILE']) vi.stubEnv(name, place.user);
  for (const name of Object.keys(process.env)) {
    if (/^(XDG_|CLAUDE_|CODEX_|CLINE_|OPENCODE_|OLLAMA_)|APPDATA$/.test(name)) vi.stubEnv(name, undefined);
  }
});
afterEach(() => vi.unstubAllEnvs());

/** Writes text, bytes or JSON to a path in the project, or in another folder. */
export function write(name, content, folder = place.project) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(
    path,
    typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 2),
  );
  return path;
}

export const read = (path) => readFileSync(path, 'utf8');
export const userFile = () => join(place.home, 'mcp.json');
export const tooldock = (...args) => runCommand(args, { cwd: place.project });
export const loadHere = () => loadConfig({ cwd: place.project });
export const loadFile = (name, content) => loadConfig({ file: write(name, content), cwd: place.project });
export const loadOne = async (entry) => (await loadFile('one.json', { mcpServers: { one: entry } })).servers.one;
