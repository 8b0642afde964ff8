// Whole questions through `tooldock ask` and real servers. Each answer is made of what the tools returned.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { LLMock } from '@copilotkit/aimock';
import { describe, expect, onTestFinished, test } from 'vitest';
import { root, runCommand, scratch } from '../support/command.js';
import { mockSettings } from '../support/strict-model.js';
import { call, mockModel } from './support.js';

async function onAimock(script) {
  const server = new LLMock({ port: 0, host: '127.0.0.1' });
  function response({ messages, tools }) {
    const round = messages.filter(({ role }) => role === 'assistant').length + 1;
    const latest = messages.slice(messages.findLastIndex(({ role }) => role !== 'tool') + 1);
    const reply = script({ round, results: latest.map(({ content }) => ({ text: content })) });
    if (typeof reply === 'string') return { content: reply };
    const offered = (name) => tools.map((tool) => tool.function.name).find((full) => full.endsWith(name));
    return {
      toolCalls: reply.calls.map((made) => ({ name: offered(made.name), arguments: JSON.stringify(made.arguments) })),
    };
  }
  server.addFixture({ match: { predicate: () => true }, response });
  await server.start();
  onTestFinished(() => server.stop());
  return mockSettings('deepseek', server.url, '/v1').env;
}

const onStrictMock = async (script) => (await mockModel(script)).mock.env;
const relay = (results) => results.map(({ text }) => text).join('\n');
const oneRound =
  (...calls) =>
  ({ round, results }) =>
    round === 1 ? { calls } : relay(results);

async function weatherService() {
  const server = createServer(({ url }, response) => {
    const period = { name: 'Today', temperature: 81, temperatureUnit: 'F', shortForecast: 'Scattered Showers' };
    const hawaii = { name: 'Hawaii', admin1: 'Hawaii', country_code: 'US', latitude: 21.3069, longitude: -157.8583 };
    const [, body] =
      [
        [/^\/points\/21\.\d+,-157\.\d+$/, { properties: { forecast: `${origin}/gridpoints/HFO/154,145/forecast` } }],
        [/^\/v1\/search\?name=Hawaii/, { results: [hawaii] }],
        [/^\/gridpoints\/HFO\//, { properties: { periods: [period] } }],
        [
          /^\/alerts\/active\?area=HI/,
          { features: [{ properties: { event: 'High Surf Advisory', severity: 'Minor' } }] },
        ],
      ].find(([pattern]) => pattern.test(url)) ?? [];
    response.writeHead(body ? 200 : 404, { 'content-type': 'application/geo+json' }).end(JSON.stringify(body ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { NWS_BASE_URL: origin, OPEN_METEO_BASE_URL: origin, OPEN_METEO_GEOCODING_URL: origin };
}

describe.each([
  ['aimock', onAimock],
  ['the strict mock', onStrictMock],
])('against %s', (_name, provide) => {
  async function ask(script, args, env = {}) {
    const outcome = await runCommand(['ask', ...args], {
      env: { TOOLDOCK_HOME: scratch(), ...(await provide(script)), ...env },
    });
    expect(outcome.status, outcome.stderr).toBe(0);
    return outcome;
  }

  test('three calls in one round, of which the delete needs approval', async () => {
    const env = { TOOLDOCK_HOME: scratch() };
    const phones = { 小龙: '13700000000', 张三: '13800000001', 李四: '13900000002' };
    const additions = Object.entries(phones).map(([name, phone]) => call('add_customer', { name, phone }));
    await ask(oneRound(...additions), ['添加三位客户', '--yes'], env);
    const customers = async () => (await runCommand(['call', 'crm', 'list_customers'], { env })).stdout;
    const question = '删除客户小龙，查询张三，李四的电话号码';
    const script = oneRound(
      call('delete_customer', { name: '小龙' }),
      call('get_customer', { name: '张三' }),
      call('get_customer', { name: '李四' }),
    );

    const refused = await ask(script, [question], env);
    expect(refused.stdout).toMatch(/approval.*\n张三.*13800000001.*\n李四.*13900000002/);
    expect(refused.stderr).toContain('--yes');
    expect(await customers()).toContain('小龙');

    const allowed = await ask(script, [question, '--yes'], env);
    expect(allowed.stdout).toMatch(/^Deleted 小龙.*\n张三.*13800000001.*\n李四.*13900000002/);
    expect(await customers()).not.toContain('小龙');
  });

  test('the weather in Hawaii', async () => {
    const script = oneRound(call('get_forecast', { place: 'Hawaii' }), call('get_alerts', { state: 'HI' }));
    const { stdout } = await ask(script, ['What is the weather in Hawaii?'], await weatherService());
    expect(stdout).toMatch(/Scattered Showers, 81°F.*High Surf Advisory/s);
  });

  test('two rounds, the second built on the first', async () => {
    let age;
    function script({ round, results }) {
      if (round === 1) return { calls: [call('query_user', { userId: '002' })] };
      if (round === 3) return relay(results);
      age = /age\D+(\d+)/.exec(relay(results))[1];
      return { calls: [call('calculate', { expression: `${age} * 12` })] };
    }
    const { stdout } = await ask(script, ['How old is user 002, in months?']);
    expect(stdout).toMatch(new RegExp(`\\b${age * 12}\\n$`));
  });

  test('a file, through the filesystem server', async () => {
    const folder = scratch();
    const [path, config] = [join(folder, '笔记.txt'), join(scratch(), 'mcp.json')];
    writeFileSync(path, '会议改到周五 🗓');
    const args = [join(root, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js'), folder];
    writeFileSync(config, JSON.stringify({ mcpServers: { files: { command: process.execPath, args } } }));
    const { stdout } = await ask(oneRound(call('read_text_file', { path })), [
      'What do my notes say?',
      '--config',
      config,
    ]);
    expect(stdout).toBe('会议改到周五 🗓\n');
  });
});
