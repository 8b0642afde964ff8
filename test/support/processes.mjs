import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

/** State, parent and id of every process. Slim Linux images have no `ps`. */
function processTable() {
  if (process.platform !== 'linux') {
    const lines = execFileSync('ps', ['-A', '-o', 'stat=,ppid=,pid=,comm='], { encoding: 'utf8' }).split('\n');
    return lines.map((line) => line.trim().split(/ +/)).filter(([, , , name]) => name && name !== 'ps');
  }
  const ids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return ids.flatMap((id) => {
    try {
      return [[...readFileSync(`/proc/${id}/stat`, 'utf8').split(') ').at(-1).split(' ', 2), id]];
    } catch {
      return [];
    }
  });
}

/** A zombie has ended; only its parent's attention is missing. */
export const isRunning = (pid) =>
  processTable().some(([state, , id]) => Number(id) === Number(pid) && state[0] !== 'Z');

export const childCount = () => processTable().filter(([, parent]) => Number(parent) === process.pid).length;
