import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LiveTurn } from '../../src/cli/chat/live-turn.js';
import { ResultLog } from '../../src/cli/chat/result-log.js';

const call = { id: '1', name: 'look', tool: 'look', arguments: {} };
const plain = (lines) => stripVTControlCharacters(lines.join('\n'));
const resultOf = (text) => ({ call, outcome: 'ok', text, result: { content: [{ type: 'text', text }] }, duration: 1 });

test("a running call's timer leaves out the wait for approval", () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const turn = new LiveTurn({ width: 80 }, new ResultLog(), true);
  turn.show({ type: 'call', call });
  vi.advanceTimersByTime(60_000);
  turn.show({ type: 'running', call });
  vi.advanceTimersByTime(2000);
  expect(plain(turn.activity())).toContain('look · 2 s');
});

test('a huge result is counted rightly, and only its start is unfolded', () => {
  const log = new ResultLog();
  expect(plain(log.fold(resultOf('汉字\n'.repeat(1e6)), 80, true))).toContain('1000000 lines in all');
  const lines = log.unfold(80);
  expect(lines.length).toBeLessThan(40_000);
  expect(lines.at(-1)).toContain('/export');
});
