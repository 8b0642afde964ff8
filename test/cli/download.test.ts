import { expect, onTestFinished, test } from 'vitest';
import { PlainFace } from '../../src/cli/chat/plain-face.js';
import { divertNotes } from '../../src/cli/output.js';

test('without a terminal, a download states its size and then reports each tenth', () => {
  const lines = [];
  divertNotes((line) => lines.push(line));
  onTestFinished(() => divertNotes(undefined));
  const face = new PlainFace();
  for (let received = 0; received <= 400e6; received += 1e6) face.download({ what: 'Qwen3', received, total: 400e6 });
  expect(lines).toHaveLength(11);
  expect(lines[0]).toBe('Fetching Qwen3 (400 MB)');
  expect(lines[5]).toBe('██████████░░░░░░░░░░ 50%  200 MB of 400 MB');
});
