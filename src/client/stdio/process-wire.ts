import { LocalError } from '../../platform/errors.js';
import type { ProcessTarget } from '../../platform/targets.js';
import { Caller, type Wire } from '../../rpc/caller.js';
import { LineReader, LineWriter } from '../../rpc/lines.js';
import type { Setup } from '../setup.js';
import { explainSpawnError, explainStderr } from './diagnosis.js';
import { serverEnvironment } from './environment.js';
import { OutputReader } from './output-reader.js';
import { type Child, endTree, startTree } from './process-tree.js';

const TAIL_LINES = 15;
const TAIL_LINE_LENGTH = 500;
const MAX_LOG_LINE_BYTES = 65_536;
/** After the exit, how long the last output may take. A leftover child can hold the pipes open for ever. */
const DRAIN_TIME = 250;

/** One run of a server's process. */
export class ProcessWire implements Wire {
  readonly transport = 'stdio';
  readonly caller: Caller;
  /** Whether the process ran and then ended by itself. */
  died = false;
  starting = true;
  readonly #setup: Setup;
  readonly #child: Child;
  readonly #writer: LineWriter;
  /** The names of the variables that it was given. */
  readonly #variables: string[];
  readonly #tail: string[] = [];
  #closing: Promise<void> | undefined;

  constructor(target: ProcessTarget, setup: Setup) {
    this.#setup = setup;
    this.caller = new Caller(this, setup);
    const env = serverEnvironment(target);
    this.#variables = Object.keys(env);
    const failure = (error: unknown): LocalError => {
      const message = `${setup.name} could not start: ${explainSpawnError(error as Error, target, env.PATH)}`;
      return new LocalError('start_failed', message, { server: setup.name });
    };
    try {
      this.#child = startTree(target, env);
    } catch (error) {
      throw failure(error);
    }
    this.#child.on('error', (error) => this.caller.end(failure(error)));
    this.#writer = new LineWriter(this.#child.stdin);
    if (this.#child.pid !== undefined) this.#listen();
  }

  send(text: string): void {
    if (this.#child.pid !== undefined) this.#writer.write(text);
  }

  close(): Promise<void> {
    this.#writer.flush();
    this.#closing ??= endTree(this.#child);
    return this.#closing;
  }

  /** Its last output and the likely fix. */
  explain(otherwise: string): string {
    return explainStderr(this.#tail, this.#variables, otherwise);
  }

  #listen(): void {
    const child = this.#child;
    const log = (line: string): void => this.#log(line);
    const messages = new LineReader(this.#setup.limits.maxMessageBytes, new OutputReader(this.caller, log));
    const logs = new LineReader(MAX_LOG_LINE_BYTES, { onLine: log, onOversize: () => log('(a very long line)') });
    child.stdout.on('data', (chunk: Buffer) => messages.push(chunk));
    child.stderr.on('data', (chunk: Buffer) => logs.push(chunk));

    let draining: NodeJS.Timeout | undefined;
    const finish = (): void => {
      clearTimeout(draining);
      if (this.#closing) return;
      messages.end();
      logs.end();
      this.#reportDeath();
    };
    const drain = (): void => {
      // On a busy host the timer can fire first, so output and the exit get one more turn of the loop.
      if (!this.#closing) draining ??= setTimeout(() => setImmediate(finish), DRAIN_TIME);
    };
    child.on('exit', drain).on('close', finish);
    child.stdout.on('end', drain);
  }

  #log(line: string): void {
    const masked = this.#setup.mask(line);
    if (this.#tail.push(masked.slice(0, TAIL_LINE_LENGTH)) > TAIL_LINES) this.#tail.shift();
    this.#setup.options.onStderr?.(masked);
  }

  #reportDeath(): void {
    const { exitCode, signalCode } = this.#child;
    const { name } = this.#setup;
    let how = 'closed its stdout';
    if (signalCode) how = `was killed by ${signalCode}`;
    else if (exitCode !== null) how = `exited with code ${exitCode}`;
    let fix = 'Run its command by hand to see why.';
    if (exitCode === 0 && this.starting) fix = 'Check that the command starts an MCP server on stdio.';
    else if (signalCode === 'SIGKILL') fix = 'Check whether it ran out of memory.';
    const message = `${name} ${how}${this.starting ? ' while starting' : ''}.${this.explain(fix)}`;
    this.died = true;
    this.caller.end(new LocalError(this.starting ? 'start_failed' : 'closed', message, { server: name }));
    void this.close();
  }
}
