import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { clientOf } from '../server/helpers.js';
import { scratch } from '../support/command.js';
import { caller, program, useBundled } from './helpers.js';

const crm = (home = scratch()) => useBundled('crm', { TOOLDOCK_HOME: home });
const fileIn = (home) => join(home, 'data/crm.db');
const list = async (call, args?) => JSON.parse(await call('list_customers', args));

test('customers are added once, found as people type them, and kept', async () => {
  const home = scratch();
  const call = await crm(home);
  const hostile = "Robert'); DROP TABLE customers;-- 100%";
  await call('add_customer', { name: hostile, phone: '007' });
  expect(await call('add_customer', { name: ' 张三 ', phone: '138-0000' })).toBe('Added 张三 (id 2, phone 138-0000).');
  expect(await call('add_customer', { name: '张三', phone: '138 0000' })).toContain('nothing was added');

  const later = await crm(home);
  expect(await later('get_customer', { name: hostile.toUpperCase() })).toContain('phone 007');
  expect(await later('get_customer', { name: '张' })).toBe(
    'No customer is named 张. Names that contain it: 张三 (id 2, phone 138-0000)',
  );
  for (const bad of [{ name: ' ' }, { name: '\u200b' }, { name: 'a\0b' }, { phone: 'unknown' }, { phone: 138 }]) {
    await expect(later('add_customer', { name: 'Ann', phone: '1', ...bad })).rejects.toThrow(Object.keys(bad)[0]);
  }
  expect((await list(later)).total).toBe(2);
});

test.each([
  ['张三', '张\u3000三'],
  ['张三', '张\u200b三'],
  ["O'Brien", 'O’Brien'],
  ['买买提·艾力', '买买提 • 艾力'],
  ['Ann-Marie', 'Ann\u2011Marie'],
])('%s and %s read alike, so neither is deleted by name alone', async (name, lookalike) => {
  const call = await crm();
  await call('add_customer', { name, phone: '1' });
  await call('add_customer', { name: lookalike, phone: '2' });
  await expect(call('delete_customer', { name })).rejects.toThrow('2 customers');
});

test('two customers with one name are never confused', async () => {
  const call = await crm();
  for (const [name, phone] of [
    ['小龙', '1'],
    ['李四', '3'],
    ['小龙', '2'],
  ])
    await call('add_customer', { name, phone });
  expect(await call('get_customer', { name: '小龙' })).toMatch(/2 different.*phone 1.*phone 2/);
  await expect(call('delete_customer', { name: '小龙' })).rejects.toThrow(/nothing was deleted.*id 1.*id 3/);
  for (const unclear of [
    {},
    { phone: '1' },
    { name: '小' },
    { name: '小龙', id: 2 },
    { name: '李四', phone: '9' },
    { name: '李四', tel: '9' },
  ]) {
    await expect(call('delete_customer', unclear)).rejects.toThrow();
  }
  expect((await list(call)).total).toBe(3);

  expect(await call('delete_customer', { name: '小龙', phone: '2' })).toBe('Deleted 小龙 (id 3, phone 2).');
  expect(await call('add_customer', { name: '王五', phone: '5' })).toContain('id 4');
  expect((await list(call)).total).toBe(3);
  await expect(call('delete_customer', { id: 3 })).rejects.toThrow('nothing was deleted');
  expect(await call('delete_customer', { name: '小龙' })).toContain('id 1');
});

test('several processes write at once, from an empty folder on', async () => {
  const target = { command: process.execPath, args: [program('crm')], env: { TOOLDOCK_HOME: scratch() } };
  const calls = await Promise.all([0, 1, 2, 3].map(async () => caller(await clientOf(target))));
  await Promise.all(
    calls.map(async (call, process) => {
      for (let row = 0; row < 15; row++) {
        await call('add_customer', { name: `shared ${row}`, phone: '1' });
        await call('add_customer', { name: `own ${process} ${row}`, phone: '1' });
        await list(call);
      }
    }),
  );
  expect((await list(calls[0])).total).toBe(15 + 4 * 15);
  const deletions = await Promise.allSettled(calls.map((call) => call('delete_customer', { name: 'shared 0' })));
  expect(deletions.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
});

test('100,000 customers come a page at a time', async () => {
  const home = scratch();
  const call = await crm(home);
  await list(call);
  new Database(fileIn(home)).exec(`
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
    INSERT INTO customers (name, name_key, phone) SELECT '客户' || i, '客户' || i, '1' || i FROM n`);
  expect(await list(call)).toMatchObject({ total: 100_000, customers: { length: 50 }, nextAfter: 50 });
  const last = await list(call, { after: 99_000, limit: 1000 });
  expect([last.customers.at(-1).name, last.nextAfter]).toEqual(['客户100000', undefined]);
  expect(await call('get_customer', { name: '客户99999' })).toContain('phone 199999');
});

test.each([
  ['from a newer version', (file) => new Database(file).exec('PRAGMA user_version = 2'), /newer tooldock/],
  ['that is no database', (file) => writeFileSync(file, 'name,phone\n'.repeat(100)), /crm\.db: .*not a database/],
])('a file %s is named and left alone', async (_what, write, message) => {
  const home = scratch();
  mkdirSync(join(home, 'data'));
  write(fileIn(home));
  const before = readFileSync(fileIn(home));
  await expect((await crm(home))('add_customer', { name: 'Ann', phone: '1' })).rejects.toThrow(message);
  expect(readFileSync(fileIn(home))).toEqual(before);
});
