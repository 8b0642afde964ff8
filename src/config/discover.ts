// Where other clients keep their servers.
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { OWNERS, type Owner } from './owners.js';
import { isPlainFile } from './text.js';

export interface ClientFile {
  path: string;
  owner: Owner;
}

const present = (candidates: [Owner, ...(string | undefined)[]][]): ClientFile[] =>
  candidates.flatMap(([owner, ...paths]) =>
    [...new Set(paths)].flatMap((path) => (path && isPlainFile(path) ? [{ path, owner }] : [])),
  );

/** The packaged Windows build keeps its own copy, and the ordinary file may then be stale. */
function claudeDesktopFile(appData: string): string | undefined {
  const packages = process.env.LOCALAPPDATA && join(process.env.LOCALAPPDATA, 'Packages');
  const packaged =
    packages && existsSync(packages) ? readdirSync(packages).filter((name) => name.startsWith('Claude_')) : [];
  const roots = [...packaged.map((name) => join(packages ?? '', name, 'LocalCache/Roaming')), appData];
  return roots.map((root) => join(root, 'Claude/claude_desktop_config.json')).find(isPlainFile);
}

const opencodeFiles = (folder: string): string[] => [join(folder, 'opencode.json'), join(folder, 'opencode.jsonc')];

export function findUserFiles(): ClientFile[] {
  const { env, platform } = process;
  const home = (path: string): string => join(homedir(), path);
  const xdg = env.XDG_CONFIG_HOME || home('.config');
  const windows = platform === 'win32' ? env.APPDATA || home('AppData/Roaming') : undefined;
  const appData = windows ?? (platform === 'darwin' ? home('Library/Application Support') : xdg);
  const inVsCode = (path: string): string[] =>
    ['Code', 'Code - Insiders'].map((edition) => join(appData, edition, 'User', path));
  const geminiSystem = windows
    ? 'C:\\ProgramData\\gemini-cli'
    : platform === 'darwin'
      ? '/Library/Application Support/GeminiCli'
      : '/etc/gemini-cli';
  return present([
    [OWNERS.claudeDesktop, claudeDesktopFile(appData)],
    [OWNERS.claudeCode, join(env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json')],
    [OWNERS.cursor, home('.cursor/mcp.json')],
    [OWNERS.vsCode, ...inVsCode('mcp.json'), ...inVsCode('settings.json')],
    [
      OWNERS.windsurf,
      home('.codeium/windsurf/mcp_config.json'),
      home('.codeium/windsurf-next/mcp_config.json'),
      join(windows ?? xdg, 'devin/mcp_config.json'),
    ],
    [
      OWNERS.cline,
      ...inVsCode('globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json'),
      env.CLINE_MCP_SETTINGS_PATH || home('.cline/data/settings/cline_mcp_settings.json'),
    ],
    [OWNERS.gemini, home('.gemini/settings.json'), join(geminiSystem, 'settings.json')],
    [OWNERS.codex, join(env.CODEX_HOME || home('.codex'), 'config.toml')],
    [OWNERS.zed, windows ? join(windows, 'Zed/settings.json') : join(xdg, 'zed/settings.json')],
    [OWNERS.opencode, env.OPENCODE_CONFIG, ...opencodeFiles(env.OPENCODE_CONFIG_DIR || join(xdg, 'opencode'))],
  ]);
}

/** Leaves out `.mcp.json`, which is read where it is, and the user's own files when the folder is the home. */
export function findProjectFiles(folder: string): ClientFile[] {
  const here = (path: string): string => join(folder, path);
  const usersOwn = findUserFiles().map(({ path }) => path);
  return present([
    [OWNERS.cursor, here('.cursor/mcp.json')],
    [OWNERS.vsCode, here('.vscode/mcp.json'), here('.vscode/settings.json')],
    [OWNERS.windsurf, here('.devin/mcp_config.local.json'), here('.devin/mcp_config.json')],
    [OWNERS.gemini, here('.gemini/settings.json')],
    [OWNERS.codex, here('.codex/config.toml')],
    [OWNERS.zed, here('.zed/settings.json')],
    [OWNERS.opencode, ...opencodeFiles(folder), ...opencodeFiles(here('.opencode'))],
  ]).filter(({ path }) => !usersOwn.includes(path));
}
