import type { Writable } from 'node:stream';

let claimed = false;

/** Sends whatever else is written to `process.stdout`, by `console.log` too, to stderr. Returns the real one. */
export function claimStdout(): Pick<Writable, 'write'> {
  if (claimed) throw new Error('This process already serves stdio. Give the second server a port.');
  claimed = true;
  const { stdout } = process;
  const write = stdout.write.bind(stdout);
  // Something printed earlier may lack its newline, and would run into the first message.
  if (stdout.bytesWritten > 0) stdout.write('\n');

  let stderr: Writable | undefined;
  const divert = (...args: unknown[]): true => {
    // A host that closed our stderr still wants its answers.
    stderr ??= process.stderr.on('error', () => {});
    Reflect.apply(stderr.write, stderr, args);
    // A piped stream told to wait would wait for a `drain` on the wrong stream.
    return true;
  };
  stdout.write = divert;
  stdout.end = (...args: unknown[]) => {
    divert(...(args[0] === undefined || typeof args[0] === 'function' ? ['', args[0]] : args));
    return stdout;
  };
  return { write };
}
