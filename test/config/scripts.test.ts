import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { fixture } from '../support/command.js';
import { loadFile, loadHere, place, read, tooldock, userFile, write } from './support.js';

const serversIn = (path) => JSON.parse(read(path)).mcpServers;

test("a script is saved without this machine's Node, and in a project without its folder", async () => {
  const script = write('tools/odd.mjs', read(fixture('odd-server.mjs')));
  await tooldock('add', 'mine', 'tools/odd.mjs');
  await tooldock('add', 'ours', script, '--project');
  expect(serversIn(userFile()).mine).toEqual({ command: 'node', args: [script] });
  expect(serversIn(join(place.project, '.mcp.json')).ours).toEqual({ command: 'node', args: ['./tools/odd.mjs'] });
  expect((await tooldock('call', 'ours', 'echo', 'message=hi')).stdout).toBe('hi\n');
});

test.skipIf(process.platform === 'win32')("a Python script runs in its project's environment", async () => {
  for (const name of ['pyproject.toml', '.venv/bin/python', 'src/notes/server.py']) write(name, '');
  await tooldock('add', 'notes', 'src/notes/server.py', '--project');
  expect((await loadHere()).servers.notes).toEqual({ command: './.venv/bin/python', args: ['./src/notes/server.py'] });
});

test('a mistyped script is not saved as a command', async () => {
  expect(await tooldock('add', 'mine', 'sever.py')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('There is no file'),
  });
});

test('variables may stand before a command', async () => {
  const { stdout } = await tooldock('call', '--stdio', `MODE="a b" node "${fixture('odd-server.mjs')}"`, 'env');
  expect(JSON.parse(stdout).MODE).toBe('a b');
  await tooldock('add', 'mine', '--env', 'B=2', '--', 'A=1', 'some-server', 'C=3');
  expect(serversIn(userFile()).mine).toEqual({ command: 'some-server', args: ['C=3'], env: { A: '1', B: '2' } });
});

test("a huge file is not read, and a stranger's costs only a notice", async () => {
  truncateSync(write('.mcp.json', '{}'), 17 * 1024 * 1024);
  expect((await loadHere()).notices).toEqual([expect.stringContaining('setting: TOOLDOCK_MAX_CONFIG_BYTES')]);
  vi.stubEnv('TOOLDOCK_MAX_CONFIG_BYTES', '10');
  await expect(loadFile('small.json', { mcpServers: {} })).rejects.toThrow('more than 10 bytes');
});
