// For tests of `ask` and `chat`: a scripted model, the desk server, and a folder and home of their own.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { fixture, runCommand, scratch, startCommand } from './command.js';
import { startStrictModel } from './strict-model.js';

export const desk = fixture('desk.mjs');

/** "call NAME [JSON]" makes that call and answers with its result; anything else is echoed. */
export function obedient({ question, round, results }) {
  const [, name, args] = /^call (\S+) ?(.*)$/.exec(question) ?? [];
  if (!name) return `You said: ${question}`;
  return round === 1 ? { calls: [{ name, arguments: args || {} }] } : `Result: ${results[0].text}`;
}

export async function setUp({ onTestFinished }, script = obedient, options = {}) {
  const model = await startStrictModel(script, options);
  onTestFinished(async () => {
    await model.close();
    expect(model.refusals).toEqual([]);
  });
  const [cwd, home] = [scratch(), scratch()];
  const env = { ...model.env, TOOLDOCK_HOME: home };
  const logFile = join(cwd, 'desk.log');
  return {
    model,
    cwd,
    home,
    env,
    deskLog: () => (existsSync(logFile) ? readFileSync(logFile, 'utf8').trim().split('\n') : []),
    run: (args, more = {}) => runCommand(args, { cwd, env, ...more }),
    start: (args, more = {}) => startCommand(args, { cwd, env, keepInput: true, ...more }),
  };
}
