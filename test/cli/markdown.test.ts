import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { MarkdownStream } from '../../src/cli/terminal/markdown-stream.js';

function render(chunks, width = 80) {
  const stream = new MarkdownStream(() => width);
  const previews = [];
  const lines = chunks.flatMap((chunk) => {
    const final = stream.write(chunk);
    previews.push(...stream.preview());
    return final;
  });
  return { lines: [...lines, ...stream.end()], previews };
}
const plain = (source, width) => render([source], width).lines.map(stripVTControlCharacters);

afterEach(() => vi.unstubAllEnvs());

describe('for any text', () => {
  const piece = fc.oneof(
    fc.constantFrom(
      ...[
        '\n',
        '\n',
        '\n\n',
        '\r\n',
        ' ',
        '    ',
        '\t',
        '# ',
        '- ',
        '  - ',
        '10. ',
        '- [x] ',
        '> ',
        '---\n',
        '```',
        '```js\n',
      ],
      ...[
        '~~~\n',
        '**',
        '*',
        '`',
        '~~',
        '| a | 名字 |\n|---|--:|\n',
        '| 张三 | two words |\n',
        '|',
        '[a](',
        ')',
        '<b>',
        '\\',
      ],
      ...['word', 'averyveryveryverylongwordindeed', '查询张三的电话号码', '，', '。', '（', '👩‍👩‍👧', '🇨🇳', 'é'],
      ...[
        '\x1b[2J',
        '\x1b]0;title\x07',
        '\x1b',
        '[31m',
        '\x9b',
        '\b',
        '\u202e',
        '&#27;[2J',
        '&#x1b;',
        '&#155;',
        '&#13;',
      ],
      ...['&amp;#27;', '&Tab;', '&NewLine;', '&#8238;', '[x](http://a/&#27;c)'],
    ),
    fc.string({ maxLength: 6 }),
  );
  const text = fc.array(piece, { maxLength: 40, size: 'max' }).map((pieces) => pieces.join(''));
  const chunks = fc.tuple(text, fc.array(fc.nat(), { maxLength: 12 })).map(([source, cuts]) => {
    const ends = [...cuts.map((cut) => cut % (source.length + 1)).sort((a, b) => a - b), source.length];
    return ends.map((end, index) => source.slice(ends[index - 1] ?? 0, end));
  });
  const check = (predicate) =>
    fc.assert(fc.property(chunks, fc.integer({ min: 20, max: 100 }), predicate), { seed: 7, numRuns: 300 });

  test('the output does not depend on how the stream was cut', () => {
    check((parts, width) => {
      expect(render(parts, width).lines).toEqual(render([parts.join('')], width).lines);
    });
  });

  test('no line is wider than the terminal', () => {
    check((parts, width) => {
      const { lines, previews } = render(parts, width);
      expect([...lines, ...previews].filter((line) => stringWidth(line) > width)).toEqual([]);
    });
  });

  test('no control character gets through', () => {
    vi.stubEnv('NO_COLOR', '1');
    check((parts, width) => {
      const { lines, previews } = render(parts, width);
      expect([...lines, ...previews].join('')).not.toMatch(/[\p{Cc}\u202e]/u);
    });
  });
});

test('lists keep their numbers and hang their text', () => {
  expect(plain('Steps:\n9. first step that wraps over\n   - inner\n10. second\n\n- [x] done', 24)).toEqual([
    'Steps:',
    '9. first step that wraps',
    '   over',
    '   • inner',
    '10. second',
    '',
    '• [x] done',
  ]);
});

test('code keeps its spaces, blank lines and markup', () => {
  expect(plain('Run:\n```py\nif a:\n\n    b = "**x** &amp;"\n```\nDone')).toEqual([
    'Run:',
    '',
    '── py',
    '  if a:',
    '',
    '      b = "**x** &amp;"',
    '',
    'Done',
  ]);
});

test('code is coloured, and with NO_COLOR the marks that colour stands for are kept', () => {
  expect(render(['```js\nlet a = "//" // b']).lines[1]).toBe(
    '  \x1b[35mlet\x1b[39m a = \x1b[32m"//"\x1b[39m \x1b[2m// b\x1b[22m',
  );
  vi.stubEnv('NO_COLOR', '1');
  expect(render(['## Run `it`']).lines).toEqual(['## Run `it`']);
});

test('a table lines up with Chinese in it', () => {
  expect(plain('| 姓名 | Age |\n|---|--:|\n| 张三丰 | 7 |\n| Bob | 42 |')).toEqual([
    '┌────────┬─────┐',
    '│ 姓名   │ Age │',
    '├────────┼─────┤',
    '│ 张三丰 │   7 │',
    '│ Bob    │  42 │',
    '└────────┴─────┘',
  ]);
});

test('a table with too many columns becomes labelled values', () => {
  expect(plain('| first | second | third |\n|-|-|-|\n| 1 | 2 | 3 |', 20)).toEqual([
    'first: 1',
    'second: 2',
    'third: 3',
  ]);
});

test('Chinese fills the line, and no line starts with a closing mark', () => {
  expect(plain('用户 002 的邮箱已经查到了结果是，请查收。', 30)).toEqual([
    '用户 002 的邮箱已经查到了结果',
    '是，请查收。',
  ]);
  expect(plain('一二三四五六七八九十，好', 20)).toEqual(['一二三四五六七八九', '十，好']);
});

test.each([
  ['**注意：**这里', '注意：这里'],
  ['气温20~25度，风力3~5级', '气温20~25度，风力3~5级'],
  ['2 * 3 * 4 &lt; a_b_c &copy;', '2 * 3 * 4 < a_b_c ©'],
  ['[docs](https://example.com/a) https://example.com/b', 'docs (https://example.com/a) https://example.com/b'],
  ['2*3*4 and 8**10 or 2**3, *really*', '2*3*4 and 8**10 or 2**3, really'],
  ['List<String> and \\*stars\\*', 'List<String> and *stars*'],
  ['a &#27;[2J b \x1b]0;title\x07c', 'a  b c'],
])('%j reads as %j', (source, shown) => {
  expect(plain(source)).toEqual([shown]);
});

test('a style that spans lines is closed on each', () => {
  expect(render(['**one two three four five**'], 20).lines).toEqual([
    '\x1b[1mone two three four\x1b[22m',
    '\x1b[1mfive\x1b[22m',
  ]);
});

test('endless nesting and huge blocks are still shown', () => {
  expect(plain(`${'>'.repeat(20_000)} deep`).join('')).toContain('deep');
  expect(plain(`${'*a '.repeat(100_000)}end`).at(-1)).toContain('end');
});

test("Python's special names keep their underscores", () => {
  expect(plain('Edit __init__.py, __not this__')).toEqual(['Edit __init__.py, not this']);
});
