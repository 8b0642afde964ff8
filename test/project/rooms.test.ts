import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../support/command.js';

const source = join(root, 'src');
const files = readdirSync(source, { recursive: true }).filter((path) => /\.tsx?$/.test(path) && path.includes(sep));
const roomOf = (path) => path.split(sep)[0];

// The table in the docs is the rule, so the two cannot drift apart.
const rows = readFileSync(join(root, 'docs/architecture.md'), 'utf8').matchAll(/^\| `(\w+)\/` \|.*\| ([\w, ]+) \|$/gm);
const table = Object.fromEntries([...rows].map(([, room, list]) => [room, list === 'nothing' ? [] : list.split(', ')]));
const reachable = (room) => [room, ...table[room].flatMap(reachable)];

test('every room is in the table', () => {
  expect(Object.keys(table)).toEqual(expect.arrayContaining([...new Set(files.map(roomOf))]));
});

test('a room imports only what the table allows', () => {
  const breaches = files.flatMap((file) =>
    [...readFileSync(join(source, file), 'utf8').matchAll(/(?:from |import\(?\s?)'(\.[^']+)'/g)]
      .map(([, path]) => relative(source, join(source, dirname(file), path)))
      .filter((target) => !target.endsWith('package.json') && !reachable(roomOf(file)).includes(roomOf(target)))
      .map((target) => `${file} imports ${target}`),
  );
  expect(breaches).toEqual([]);
});

test('only legacy/ knows the handshake and its sessions', () => {
  const handshake =
    /'initialize'|'notifications\/initialized'|'mcp-session-id'|'logging\/setLevel'|'resources\/subscribe'/i;
  const knowing = files.filter((file) => handshake.test(readFileSync(join(source, file), 'utf8')));
  expect(new Set(knowing.map(roomOf))).toEqual(new Set(['legacy']));
});
