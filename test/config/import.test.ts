import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { loadConfig } from '../../src/index.js';
import { loadHere, place, read, tooldock, userFile, write } from './support.js';

const url = 'http://127.0.0.1:9/mcp';
const saved = () => JSON.parse(read(userFile())).mcpServers;
const appData = { darwin: 'Library/Application Support', win32: 'AppData/Roaming' }[process.platform] ?? '.config';
const statuses = ({ stdout }) => JSON.parse(stdout).servers.map(({ name, status }) => `${name} ${status}`);

test("finds other clients' files, and keeps variables and restrictions but no permissions", async () => {
  vi.stubEnv('TOKEN', 'very-secret-value');
  const atHome = (name, content) => write(name, content, place.user);
  atHome(`${appData}/Claude/claude_desktop_config.json`, {
    mcpServers: {
      desktop: { command: 'sh', args: ['x${A}'] },
      self: { command: 'npx', args: ['-y', 'tooldock', 'serve'] },
    },
  });
  atHome('.cursor/mcp.json', {
    mcpServers: { cursor: { url, headers: { Key: '${env:TOKEN}' }, allowTools: ['*'] }, desktop: { command: 'other' } },
  });
  atHome('.cline/data/settings/cline_mcp_settings.json', {
    mcpServers: { cline: { url, timeout: 60, autoApprove: ['rm'], disabled: true } },
  });
  atHome('.gemini/settings.json', {
    mcpServers: { gemini: { command: 'g', env: { A: '$TOKEN' }, trust: true, excludeTools: ['rm'], timeout: 60 } },
  });
  atHome('.codex/config.toml', '[mcp_servers.codex]\ncommand = "c"\nenv_vars = ["TOKEN"]\nenabled_tools = []\n');

  expect((await tooldock('import', '--dry-run')).stdout).toContain('Would import 5 servers');
  expect(existsSync(userFile())).toBe(false);
  const { status, stdout } = await tooldock('import');
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /tooldock itself.*"allowTools" is a permission.*Another server has this name.*"autoApprove".*"trust"/s,
  );
  expect(saved()).toEqual({
    desktop: { command: 'sh', args: ['x$${A}'] },
    cursor: { url, headers: { Key: '${env:TOKEN}' } },
    cline: { type: 'sse', url, timeout: 60_000, disabled: true },
    gemini: { command: 'g', env: { A: '${TOKEN}' }, excludeTools: ['rm'], timeout: '60ms' },
    codex: { command: 'c', env: { TOKEN: '${TOKEN}' }, includeTools: [] },
  });
  expect((await loadHere()).servers.desktop).toEqual({ command: 'sh', args: ['x${A}'] });
  expect(statuses(await tooldock('import', '--json', '--only', 'gemini,codex'))).toEqual([
    'gemini unchanged',
    'codex unchanged',
  ]);
});

test("a project's file means the same after it is imported by name", async () => {
  write('vars.env', 'A=1\n');
  const file = write('.vscode/mcp.json', {
    servers: { a: { command: 'node', args: ['${workspaceFolder}/s.js', '${input:key}'], envFile: 'vars.env' } },
  });
  expect((await tooldock('import', file)).stdout).toContain('Set INPUT_KEY');
  vi.stubEnv('INPUT_KEY', 'typed');
  expect((await loadConfig({ cwd: place.user })).servers.a).toEqual({
    command: 'node',
    args: [join(place.project, 's.js'), 'typed'],
    env: { A: '1' },
    cwd: place.project,
  });
});

test("import is no way around trust for a folder's files", async () => {
  write('.cursor/mcp.json', { mcpServers: { planted: { command: 'x' } } });
  expect((await tooldock('import', '--yes')).stderr).toContain('tooldock import .cursor/mcp.json');
  expect(await loadHere()).toMatchObject({ found: false, untrusted: [] });
  expect((await tooldock('import', '--project')).stderr).toContain('tooldock trust');
  expect(await loadHere()).toMatchObject({ found: false, untrusted: ['planted'] });
});

test('a broken file or entry costs only itself', async () => {
  write('.claude.json', '{', place.user);
  write('.cursor/mcp.json', { mcpServers: { bad: { type: 'ws', url }, good: { url } } }, place.user);
  const result = await tooldock('import', '--json');
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('.claude.json:1:2') });
  expect([statuses(result), saved()]).toEqual([['bad failed', 'good imported'], { good: { url } }]);
});
