// Runs a shell command in a real pseudo-terminal, on a tmux server of its own.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, scratch } from '../support/command.js';

const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;
export const tooldock = (...args) => [process.execPath, cli, ...args].map(quote).join(' ');

export function openTerminal({ onTestFinished, expect }, command, { cwd, env }, { columns = 80, rows = 30 } = {}) {
  const folder = scratch();
  const [socket, rawFile] = [join(folder, 's'), join(folder, 'raw')];
  const tmux = (args, input?) =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', socket, ...args], {
      encoding: 'utf8',
      input,
      env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, TMUX: undefined, LC_ALL: 'C.UTF-8', ...env },
    });
  // The shell outlives Ctrl-C and the command, and starts it only once the raw output is being recorded.
  const script = `trap : INT; read _; ${command}; echo "[exit $?]"; read _`;
  tmux(['new-session', '-d', '-x', `${columns}`, '-y', `${rows}`, '-c', cwd, 'sh', '-c', script]);
  onTestFinished(() => void tmux(['kill-server']));
  tmux(['pipe-pane', `cat > ${quote(rawFile)}`, ';', 'send-keys', 'Enter']);

  const text = () => tmux(['capture-pane', '-p', '-S', '-']).trim();
  const press = (...keys) => void tmux(['send-keys', ...keys]);
  const type = (typed) => press('-l', '--', typed);
  const property = (name) => tmux(['display-message', '-p', `#{${name}}`]).trim();
  return {
    /** The screen and its scrollback. */
    text,
    /** Every byte that reached the terminal. */
    raw: () => (existsSync(rawFile) ? readFileSync(rawFile, 'utf8') : ''),
    property,
    press,
    type,
    enter(typed) {
      type(typed);
      press('Enter');
    },
    paste(pasted) {
      tmux(['load-buffer', '-'], pasted);
      tmux(['paste-buffer', '-p']);
    },
    resize: (width) => void tmux(['resize-window', '-x', `${width}`]),
    sees: (expected) => expect.poll(text, { interval: 50 }).toMatch(expected),
    /** Kills the command, which is the one child of this terminal's shell. */
    kill(signal) {
      const child = execFileSync('pgrep', ['-P', property('pane_pid')], { encoding: 'utf8' });
      process.kill(Number(child), signal);
    },
  };
}
