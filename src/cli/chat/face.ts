import { fstatSync } from 'node:fs';
import type { Conversation } from '../../agent/conversation.js';
import type { AgentEvent } from '../../agent/events.js';
import type { Download } from '../terminal/describe.js';
import type { Terminal } from '../terminal/terminal.js';
import { PlainFace } from './plain-face.js';

export type Tone = 'info' | 'warning' | 'error';
/** A name and what it is, or a heading alone. */
export type Row = [name: string, about?: string];

export interface TurnDisplay {
  show(event: AgentEvent): void;
  /** Called however the turn ended. */
  end(): void;
}

/** Where everything but the answer goes: a live terminal, or plain lines on stderr. */
export interface Face {
  /** Present if the user can be asked things. */
  readonly terminal?: Terminal;
  /** Whether a turn's display draws the answer, which then need not be printed. */
  readonly drawsAnswer: boolean;
  /** A line break at the end leaves a blank line on a terminal. */
  tell(text: string, tone?: Tone): void;
  /** Prints what a slash command was asked for. */
  list(rows: Row[]): void;
  download(progress: Download): void;
  /** Shows that `work` is going on. */
  during<T>(label: string, work: Promise<T>): Promise<T>;
  startTurn(): TurnDisplay;
  /** Shows a call's whole result; by default the latest. */
  unfold(call?: number): void;
  /** Reminds the user of a conversation that they come back to. */
  recap(conversation: Conversation): void;
  close(): void;
}

/** The libraries that draw are loaded only if `output` is a terminal. */
export async function openFace(output: NodeJS.WriteStream & { fd: number }, json: boolean | undefined): Promise<Face> {
  if (!output.isTTY) return new PlainFace();
  const { LiveFace } = await import('./live-face.js');
  const sharesStdout = process.stdout.isTTY && fstatSync(output.fd).rdev === fstatSync(process.stdout.fd).rdev;
  return new LiveFace(output, sharesStdout && !json);
}
