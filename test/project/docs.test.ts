import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../support/command.js';

const read = (path) => readFileSync(join(root, path), 'utf8');
const within = (folder, pattern) =>
  readdirSync(join(root, folder), { recursive: true })
    .filter((path) => pattern.test(path) && !path.includes('node_modules'))
    .map((path) => join(folder, path));
const unindented = (text) => text.replace(/^ +/gm, '');

const pages = ['README.md', 'README.zh-CN.md', ...within('docs', /\.md$/)].filter((page) =>
  existsSync(join(root, page)),
);
const examples = within('examples', /\.(m?js|ts|py)$/);

test.each(pages)('the code in %s is copied from an example', (page) => {
  const sources = examples.map((path) => unindented(read(path)));
  const blocks = [...read(page).matchAll(/^```(?:js|ts|python)\n(.*?)^```/gms)].map(([, code]) => unindented(code));
  expect(blocks.filter((code) => !sources.some((text) => text.includes(code)))).toEqual([]);
});

test.each(pages)('the links in %s lead somewhere', (page) => {
  const links = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, path]) => path);
  expect(links.filter((path) => !existsSync(join(root, dirname(page), path)))).toEqual([]);
});

test('every example is named by a test', () => {
  const tests = within('test', /\.test\.ts$/)
    .map(read)
    .join('\n');
  expect(examples.filter((path) => !tests.includes(path.replace(/^.*[\\/]|\.\w+$/g, '')))).toEqual([]);
});
