// The same key means different things to different clients, so a file is read as its owner reads it.
import { homePath } from '../platform/home.js';
import { isObject, type JsonObject } from '../platform/json.js';
import { fold, isToml } from './document.js';
import type { VariableSyntax } from './variables.js';

export interface Owner {
  label: string;
  variables: VariableSyntax;
  /** Where its files are, with forward slashes. */
  path?: RegExp;
  /** Where a new list of servers goes. `mcpServers` by default. */
  section?: string;
  /** Milliseconds in one unit of `timeout`, where that is known. */
  timeoutUnit?: number;
  /** `timeout` bounds the start, not a call. */
  timeoutIsForStart?: boolean;
  /** The transport of a URL with no type. Detected by default. */
  untypedTransport?: 'sse';
  /** `"type": "http"` falls back to SSE. */
  httpFallsBack?: boolean;
}

export const OWNERS = {
  tooldock: { label: 'tooldock', variables: 'braces', path: /\/\.mcp\.json$/ },
  claudeDesktop: { label: 'Claude Desktop', variables: 'none', path: /\/claude_desktop_config\.json$/ },
  claudeCode: { label: 'Claude Code', variables: 'braces', path: /\/\.claude\.json$/, timeoutUnit: 1 },
  cursor: { label: 'Cursor', variables: 'braces', path: /\/\.cursor\/[^/]+$/ },
  cline: {
    label: 'Cline',
    variables: 'braces',
    path: /\/cline_mcp_settings\.json$/,
    timeoutUnit: 1000,
    untypedTransport: 'sse',
  },
  vsCode: {
    label: 'VS Code',
    variables: 'braces',
    path: /\/(\.vscode|Code[^/]*\/User)\/[^/]+$/,
    section: 'servers',
    httpFallsBack: true,
  },
  windsurf: { label: 'Windsurf', variables: 'braces', path: /\/(windsurf[^/]*|\.?devin)\/mcp_config[^/]*$/ },
  gemini: { label: 'Gemini CLI', variables: 'shell', path: /\/\.?gemini(-?cli)?\/settings\.json$/i, timeoutUnit: 1 },
  codex: { label: 'Codex', variables: 'none', section: 'mcp_servers' },
  zed: { label: 'Zed', variables: 'none', path: /\/\.?zed\/settings\.json$/i, section: 'context_servers' },
  opencode: {
    label: 'opencode',
    variables: 'bare',
    path: /\/opencode\.jsonc?$/,
    section: 'mcp',
    timeoutUnit: 1,
    timeoutIsForStart: true,
  },
} satisfies Record<string, Owner>;

export const userConfigFile = (): string => homePath('config', 'mcp.json');

/** Tells the owner by the file's place, or else by a shape that only one client uses. */
export function ownerOf(path: string, data: JsonObject, section: string[], entries: unknown[]): Owner {
  if (path === userConfigFile()) return OWNERS.tooldock;
  if (isToml(path)) return OWNERS.codex;
  const slashed = path.replaceAll('\\', '/');
  const byPath = Object.values<Owner>(OWNERS).find((owner) => owner.path?.test(slashed));
  if (byPath) return byPath;
  const top = fold(section[0] ?? '');
  const some = (test: (entry: JsonObject) => unknown): boolean =>
    entries.some((entry) => isObject(entry) && test(entry));
  if (top === 'contextservers') return OWNERS.zed;
  if (top === 'mcp' && (section.length === 1 || some(({ type }) => type === 'local' || type === 'remote'))) {
    return OWNERS.opencode;
  }
  if (top === 'servers' || top === 'mcp') return OWNERS.vsCode;
  const policy = isObject(data.mcp) && (data.mcp.allowed ?? data.mcp.excluded);
  if (policy || some((entry) => 'httpUrl' in entry || 'trust' in entry)) return OWNERS.gemini;
  return OWNERS.tooldock;
}
