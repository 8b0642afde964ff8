import fc from 'fast-check';
import { stringify } from 'smol-toml';
import { expect, test } from 'vitest';
import { parseDocument } from '../../src/config/document.js';
import { Draft } from '../../src/config/edit/editor.js';
import { splitCommandLine } from '../../src/config/index.js';
import { parseSource } from '../../src/config/source.js';
import { escapeText, expand, rewrite, translate } from '../../src/config/variables.js';

const runs = { seed: 1, numRuns: 500 };
const textOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 10 }).map((parts) => parts.join(''));
const tricky = textOf('$', '{', '}', '${', 'A', ':-', 'env:', ' ', '中', '\\', '"', "'", '$&', '\n', '#', '//', '[');
const refuse = () => expect.unreachable('no variable was written');

test('escaped text expands to itself', () => {
  fc.assert(
    fc.property(
      tricky,
      (text) => expand(escapeText(text), refuse) === text && expand(translate(text, 'none'), refuse) === text,
    ),
    runs,
  );
});

test("values are put in once, between literal text, in each client's syntax", () => {
  const literal = textOf('$', '{', '}', '${', '-', ' ', '中');
  fc.assert(
    fc.property(literal, literal, tricky, (before, after, value) => {
      expect(expand(translate(`${before}{env:A}${after}`, 'bare'), () => value)).toBe(before + value + after);
      expect(expand(`${escapeText(before)} \${A}${escapeText(after)}`, () => value)).toBe(`${before} ${value}${after}`);
      expect(expand(translate('-$A-${A}', 'shell'), () => value)).toBe(`-${value}-${value}`);
    }),
    runs,
  );
});

test('rewriting nothing changes no meaning', () => {
  const lookUp = ({ name }) => `<${name}>`;
  fc.assert(
    fc.property(
      tricky,
      (text) =>
        expand(
          rewrite(text, () => undefined),
          lookUp,
        ) === expand(text, lookUp),
    ),
    { ...runs, numRuns: 5000 },
  );
});

test('a fallback replaces an unset or empty value, and may hold a variable', () => {
  expect(expand('${A:-x} ${EMPTY:-y} ${A:-${B}/z} ${B:-no}', ({ name }) => ({ EMPTY: '', B: 'b' })[name])).toBe(
    'x y b/z b',
  );
});

test('a command line splits back into the words that were quoted', () => {
  const quote = (word) => `'${word.replaceAll("'", `'"'"'`)}'`;
  fc.assert(
    fc.property(fc.array(tricky), (words) => void expect(splitCommandLine(words.map(quote).join(' '))).toEqual(words)),
    runs,
  );
  expect(splitCommandLine(String.raw`"C:\Program Files\node.exe" \\host\a.js a\ b "say \"hi\"" --x=""`)).toEqual([
    String.raw`C:\Program Files\node.exe`,
    String.raw`\\host\a.js`,
    'a b',
    'say "hi"',
    '--x=',
  ]);
  expect(() => splitCommandLine('node "a')).toThrow('never closed');
});

test('any JSON object reads the same with or without a comment', async () => {
  await fc.assert(
    fc.asyncProperty(fc.dictionary(tricky, fc.jsonValue()), async (data) => {
      const text = JSON.stringify(data);
      expect(await parseDocument(`${text} // note`, 'a.json')).toEqual(await parseDocument(text, 'a.json'));
    }),
    runs,
  );
});

const entry = fc.record(
  {
    command: fc.constant('node'),
    args: fc.array(textOf('a', '"', '\\', '\n', '#', '//', '[x]', '中', "'''"), { minLength: 1, maxLength: 3 }),
  },
  { noNullPrototype: true },
);
const name = fc.constantFrom('a', 'b', 'c.d', '天气', 'e f');
const servers = fc.dictionary(name, entry, { noNullPrototype: true });
const steps = fc.array(fc.tuple(name, fc.option(entry)), { minLength: 1, maxLength: 4 });
const commentsIn = (text) => text.match(/note\d+/g) ?? [];

const jsonFile = fc
  .tuple(
    servers,
    fc.infiniteStream(fc.constantFrom('', ' ', '\n', '\n\t', ' /* note */ ', ' // note\n')),
    fc.boolean(),
    fc.constantFrom('\n', '\r\n'),
  )
  .map(([list, gaps, trailing, newline]) => {
    let count = 0;
    const gap = () => gaps.next().value.replace('note', () => `note${count++}`);
    const members = Object.entries(list).map(
      ([key, value]) => `${gap()}${JSON.stringify(key)}: ${JSON.stringify(value)}${gap()}`,
    );
    const body = members.join(',') + (trailing && members.length > 0 ? ',' : '');
    return {
      list,
      newline,
      text: `${gap()}{\n"other": 1.50,${gap()}"mcpServers": {${body}${gap()}}${gap()}}${gap()}`.replaceAll(
        '\n',
        newline,
      ),
    };
  });

const tomlFile = fc.tuple(servers, fc.constantFrom('\n', '\r\n')).map(([list, newline]) => {
  const tables = Object.entries(list).map(
    ([key, value], index) => `# note${index}\n${stringify({ mcp_servers: { [key]: value } })}\n`,
  );
  return {
    list,
    newline,
    text: `other = 1.50\nprose = """\n[mcp_servers.a]\n"""\n${tables.join('')}[last] # note9\n`.replaceAll(
      '\n',
      newline,
    ),
  };
});

test.each([
  ['a.json', jsonFile],
  ['a.toml', tomlFile],
])('edits to %s change those servers and nothing else', async (path, file) => {
  await fc.assert(
    fc.asyncProperty(file, steps, async ({ list, text, newline }, edits) => {
      const draft = new Draft(text, await parseSource(text, path));
      const expected = new Map(Object.entries(list));
      for (const [key, value] of edits) {
        await (value ? draft.put(key, value) : draft.remove(key));
        if (value) expected.set(key, value);
        else expected.delete(key);
      }
      const { entries } = await parseSource(draft.text, path);
      expect(Object.fromEntries([...entries].map(([key, { value }]) => [key, value]))).toEqual(
        Object.fromEntries(expected),
      );
      expect(commentsIn(draft.text)).toEqual(commentsIn(text));
      expect(draft.text).toMatch(/other"?( =|:) 1\.50/);
      expect(new Set(draft.text.match(/\r?\n/g))).toEqual(new Set([newline]));
    }),
    runs,
  );
});

test('adding and then removing a server gives back the same text', async () => {
  const text = fc.tuple(
    servers.filter((list) => Object.keys(list).length > 0),
    fc.constantFrom(0, 2, 4, '\t'),
  );
  await fc.assert(
    fc.asyncProperty(text, entry, async ([list, indent], added) => {
      for (const [path, original] of [
        ['a.json', JSON.stringify({ mcpServers: list }, null, indent)],
        ['a.toml', `${stringify({ mcp_servers: list }).trimEnd()}\n`],
      ]) {
        const draft = new Draft(original, await parseSource(original, path));
        await draft.put('new', added);
        await draft.remove('new');
        expect(draft.text).toBe(original);
      }
    }),
    { ...runs, numRuns: 100 },
  );
});
