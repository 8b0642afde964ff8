// Turns a process's failure into words that say what to do.
import { existsSync } from 'node:fs';
import type { ProcessTarget } from '../../platform/targets.js';

const INSTALL_HINTS: [RegExp, string][] = [
  [/^uvx?$/, 'Install uv.'],
  [/^(npx|npm|node)$/, 'Install Node.js.'],
  [/^python3?$/, 'Install Python, or try its other name (python, python3).'],
  [/^java$/, 'Install a Java runtime.'],
  [/\s/, 'Put the program in "command" and its arguments in "args".'],
];

const LIKELY_FIXES: [RegExp, string][] = [
  [/No module named '?([\w.]+)/, 'Install the Python package that provides $1, for the Python that runs the server.'],
  [/Cannot find (?:module|package) '([^']+)'/, "Check the path of $1, or install the server's dependencies."],
  [/npm (?:error|ERR!) (?:code E)?404/, "Check the package's name."],
  [/ERR_UNKNOWN_FILE_EXTENSION/, 'Install tsx beside the server, or use Node.js 22.18 or later.'],
  [/EADDRINUSE|Address already in use/i, 'A port that it needs is taken; stop the other program.'],
  [/EACCES|Permission denied/i, 'Check the permissions of the files that it uses.'],
  [/ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ECONNREFUSED/, 'Check the network, the proxy and the services that it needs.'],
  [/Cannot connect to the Docker daemon/, 'Start Docker.'],
  [/command not found|: not found|is not recognized as/, 'Install the missing program, or give its full path.'],
  [
    /\b([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)*_(?:KEY|TOKEN|SECRET|URL|PASSWORD|ID))\b/,
    'Set $1 under "env" in its config: servers do not inherit your environment.',
  ],
];

export function explainSpawnError(error: NodeJS.ErrnoException, target: ProcessTarget, path = ''): string {
  const { command, cwd } = target;
  if (cwd !== undefined && !existsSync(cwd)) return `its folder ${cwd} does not exist. Correct "cwd".`;
  if (error.code === 'EACCES') return `${command} is not executable. Check its permissions.`;
  if (error.code !== 'ENOENT') return `${error.message}.`;
  const hint = INSTALL_HINTS.find(([pattern]) => pattern.test(command))?.[1] ?? 'Install it, or give its full path.';
  return `the command "${command}" was not found${/[\\/]/.test(command) ? '' : ` in ${path}`}. ${hint}`;
}

/** The last lines of stderr and the likely fix, to follow a sentence about the failure. */
export function explainStderr(lines: readonly string[], variables: readonly string[], otherwise: string): string {
  const text = lines.join('\n');
  let fix = otherwise;
  for (const [pattern, advice] of LIKELY_FIXES) {
    const match = pattern.exec(text);
    if (!match) continue;
    const [, subject = ''] = match;
    fix = variables.includes(subject) ? `Check the value of ${subject}.` : advice.replace('$1', () => subject);
    break;
  }
  const tail = lines.length > 0 ? `\nIts last output:\n${lines.map((line) => `  ${line}`).join('\n')}\n` : ' ';
  return `${tail}Likely fix: ${fix}`;
}
