import { expect, test } from 'vitest';
import { bundledServers } from '../../src/servers/index.js';
import { clientOf } from '../server/helpers.js';
import { scratch } from '../support/command.js';
import { officialClient } from '../support/official-clients.js';
import { startWeatherMock } from '../support/weather-mock.js';
import { caller, program } from './helpers.js';

test.each([1, 2])('the official client v%i uses all five servers', async (version) => {
  const env = { ...(await startWeatherMock()).env, TOOLDOCK_HOME: scratch() };
  const names = ['weather', 'calculator', 'crm', 'users', 'greeter'];
  const clients = await Promise.all(names.map((name) => officialClient(version, [program(name)], { env })));
  // Listing makes the client check results against their output schemas.
  await Promise.all(clients.slice(0, 4).map((client) => client.listTools()));
  const [weather, calculator, crm, users] = clients.map(caller);
  const read = async (client, uri) => (await client.readResource({ uri })).contents[0].text;
  const greet = async (args) =>
    (await clients[4].getPrompt({ name: 'greet', arguments: args })).messages[0].content.text;

  expect(await weather('get_forecast', { place: 'Hawaii' })).toContain('Mostly Sunny');
  expect(await weather('get_alerts', { state: 'HI' })).toContain('Flash Flood');
  expect(await calculator('add', { a: 0.1, b: 0.2 })).toBe('0.3');
  expect(await calculator('calculate', { expression: '8^10' })).toBe('1073741824');
  await crm('add_customer', { name: '张三', phone: '13800000000' });
  expect(await crm('get_customer', { name: '张三' })).toContain('13800000000');
  await crm('delete_customer', { name: '张三' });
  expect(JSON.parse(await crm('list_customers'))).toEqual({ total: 0, customers: [] });
  expect(JSON.parse(await users('query_user', { userId: '002' }))).toMatchObject({
    name: 'Bob',
    email: 'bob@example.com',
  });
  await expect(users('query_user', { userId: "2' OR '1'='1" })).rejects.toThrow('001, 002, 003');
  expect((await clients[3].listResources()).resources).toMatchObject([{ annotations: { audience: ['assistant'] } }]);
  expect(await read(clients[3], 'docs://guide')).toContain('query_user');
  expect(await read(clients[4], 'greeting://%E5%BC%A0%E4%B8%89')).toBe('Hello, 张三!');
  expect(await greet({ name: '小龙', language: 'zh' })).toBe('你好，小龙！');
  expect(await greet({ name: 'Ana', language: 'es' })).toBe('¡Hola, Ana!');
  expect(await greet({ name: 'Ann' })).toBe('Hello, Ann!');
  await expect(greet({ name: 'Ann', language: 'fr' })).rejects.toThrow('"en","zh","es"');
});

test.each(Object.entries(bundledServers))(
  '%s describes everything, and allows just what only reads',
  async (_name, bundled) => {
    const { tools } = await (await clientOf(await bundled.load())).listTools();
    for (const { description, inputSchema } of tools) {
      for (const described of [{ description }, ...Object.values(inputSchema.properties)]) {
        expect(described.description).toMatch(/\w+ \w+/);
      }
    }
    const readOnly = tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name);
    expect(bundled.allowTools.filter((name) => name !== 'resources/read')).toEqual(readOnly);
  },
);
