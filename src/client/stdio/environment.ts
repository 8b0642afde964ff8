import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import type { ProcessTarget } from '../../platform/targets.js';

/** What programs need to run, find their runtimes and reach the network. No keys. */
const PASSED_ON = new RegExp(
  `^(${[
    'HOME|LOGNAME|USER|SHELL|TERM|TZ|LANG|LANGUAGE|LC_\\w+|TMPDIR|XDG_\\w+|DISPLAY|WAYLAND_DISPLAY|TOOLDOCK_HOME',
    'APPDATA|LOCALAPPDATA|HOMEDRIVE|HOMEPATH|USERNAME|USERPROFILE|TEMP|TMP|PATHEXT|COMSPEC|WINDIR|SYSTEMDRIVE',
    'SYSTEMROOT|PROGRAMDATA|PROGRAMFILES|PROGRAMFILES\\(X86\\)|PROCESSOR_ARCHITECTURE',
    '(HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE',
    'JAVA_HOME|GOPATH|GOROOT|CARGO_HOME|RUSTUP_HOME|NVM_DIR|VOLTA_HOME|PYENV_(ROOT|VERSION)|VIRTUAL_ENV|CONDA_PREFIX',
    'NPM_CONFIG_REGISTRY|PIP_INDEX_URL|UV_(INDEX_URL|DEFAULT_INDEX)',
  ].join('|')})$`,
  'i',
);

/** A host started from a desktop has a short PATH, without the folders that version managers add. */
function searchPath(): string {
  const usual =
    process.platform === 'win32' ? [] : [join(homedir(), '.local/bin'), '/opt/homebrew/bin', '/usr/local/bin'];
  const folders = [...(process.env.PATH?.split(delimiter) ?? []), dirname(process.execPath), ...usual];
  return [...new Set(folders.filter(Boolean))].join(delimiter);
}

export function serverEnvironment({ env = {}, inheritEnv }: ProcessTarget): NodeJS.ProcessEnv {
  const isPath = (name: string): boolean => (process.platform === 'win32' ? name.toUpperCase() : name) === 'PATH';
  const inherited = Object.keys(process.env).filter((name) => !isPath(name) && (inheritEnv || PASSED_ON.test(name)));
  return {
    // Python otherwise writes the system's code page, such as GBK.
    PYTHONUTF8: '1',
    PYTHONIOENCODING: 'utf-8',
    // A reply that is printed without a flush would never arrive.
    PYTHONUNBUFFERED: '1',
    ...Object.fromEntries(inherited.map((name) => [name, process.env[name]])),
    ...(!Object.keys(env).some(isPath) && { PATH: searchPath() }),
    ...env,
  };
}
