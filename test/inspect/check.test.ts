import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { runCommand, scratch } from '../support/command.js';
import { linesOf, odd } from '../support/odd.js';

function fileWith(name, content) {
  const path = join(scratch(), name);
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

async function check(server, ...flags) {
  const config = fileWith('mcp.json', { mcpServers: { odd: server } });
  const { status, stdout } = await runCommand(['check', 'odd', '--config', config, '--json', ...flags]);
  const report = JSON.parse(stdout);
  const said = (area) =>
    report.findings
      .filter((finding) => finding.area === area)
      .map(({ level, tool, problem }) => `${level} ${tool ?? '-'}: ${problem}`)
      .join('\n');
  return { status, report, said };
}

const withTools = (tools, env = {}) =>
  odd('tidy', {
    ...env,
    TOOLS: fileWith('tools.json', { tools: tools.map((tool) => ({ inputSchema: { type: 'object' }, ...tool })) }),
  });
const described = (type, more) => ({ type, description: 'The id of an order, such as A17', ...more });

describe.concurrent('check', () => {
  test('the bundled servers pass clean', async ({ expect }) => {
    const { status, stdout } = await runCommand(['check', '--strict'], { env: { DEEPSEEK_API_KEY: 'sk-unused' } });
    expect(stdout).toMatch(/^weather: 2 tools, about \d+ tokens.*No problems found\.\n$/ms);
    expect(status).toBe(0);
  });

  test('a missing model key is a warning, and with --strict an error', async ({ expect }) => {
    const { status, stdout } = await runCommand(['check']);
    expect([status, stdout]).toEqual([
      0,
      expect.stringMatching(/warning +set-up +No model is set up.*DEEPSEEK_API_KEY/),
    ]);
    expect((await runCommand(['check', '--strict'])).status).toBe(1);
  });

  test.for([
    [{ command: 'no-such-program' }, /error -: .*"no-such-program" was not found/],
    [{ command: 'node', env: { KEY: '${NOT_SET_ANYWHERE}' } }, /error -: .*NOT_SET_ANYWHERE/],
    [odd('crash-at-start'), /error -: odd exited with code 3.*ODD_API_KEY is not set/s],
  ])('set-up: %#', async ([server, finding], { expect }) => {
    const { status, said } = await check(server);
    expect([status, said('set-up')]).toEqual([1, expect.stringMatching(finding)]);
  });

  test('a config that does not parse is a finding', async ({ expect }) => {
    const { status, stdout } = await runCommand(['check', '--config', fileWith('mcp.json', '{"mcpServers": {')]);
    expect([status, stdout]).toEqual([1, expect.stringMatching(/error +set-up .*mcp\.json/)]);
  });

  test.for([
    ['banner', /prints text on stdout/],
    ['fresh-cursors', /new cursors without end/],
    ['odd-tools', /"nextCursor": null/],
    ['odd-tools', /"no-schema" has no inputSchema/],
    ['odd-tools', /error reply: its outputSchema refers to "#\/\$defs\/missing"/],
  ])('protocol: %s', async ([fault, finding], { expect }) => {
    const { status, said } = await check(odd(`tidy ${fault}`));
    expect([status, said('protocol')]).toEqual([1, expect.stringMatching(finding)]);
  });

  test('references are judged wherever they stand, and only references', async ({ expect }) => {
    const properties = {
      fine: { $ref: '#/$defs/node' },
      default: { items: { $ref: 'https://example.invalid/schema.json' } },
      data: { const: { $ref: 'just a word' } },
    };
    const $defs = { node: { type: 'object', properties: { next: { $ref: '#/$defs/node' }, top: { $ref: '#' } } } };
    const { said } = await check(withTools([{ name: 'a', inputSchema: { type: 'object', properties, $defs } }]));
    expect(said('protocol')).toBe(
      'error a: its inputSchema refers to "https://example.invalid/schema.json", which cannot be resolved.',
    );
  });

  test('portability and descriptions are warnings, and no tool is called', async ({ expect }) => {
    const HEARD = join(scratch(), 'heard');
    const schema = (properties) => ({ type: 'object', properties });
    const server = withTools(
      [
        {
          name: '查订单',
          description: '按订单号查询订单的状态和金额',
          inputSchema: schema({ ids: described('array') }),
        },
        { name: 'silent' },
        { name: 'get_user', description: 'Gets the user.', inputSchema: schema({ id: { type: 'string' } }) },
        { name: 'run', description: '处理数据的工具' },
        { name: 'search', description: 'Search the company wiki for pages about a topic' },
        { name: 'lookup', description: 'Searches the company wiki for a page about the topic.' },
        { name: 'essay', description: 'Writes an essay on tides. '.repeat(200) },
        {
          name: 'cancel_order',
          description: 'Cancel an order that has not shipped',
          inputSchema: schema({ id: described('string') }),
        },
      ],
      { HEARD },
    );
    const { status, report, said } = await check(server);
    expect([status, report.errors]).toEqual([0, 0]);
    expect(said('portability')).toMatch(/^warning 查订单: the name .*DeepSeek.*\nwarning 查订单: .*items.*OpenAI/);
    expect(said('description').split('\n')).toEqual([
      'warning silent: it has no description.',
      'warning get_user: its description, "Gets the user.", is vague.',
      'warning get_user: its parameter has no description: id.',
      'warning run: its description, "处理数据的工具", is vague.',
      expect.stringMatching(/^warning essay: its definition costs about 1\d{3} tokens/),
      expect.stringMatching(/^warning lookup: it is a near-duplicate of search/),
    ]);
    expect(linesOf(HEARD)).not.toContain('tools/call');
    expect((await check(server, '--strict')).status).toBe(1);
  });
});
