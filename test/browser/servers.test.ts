import { afterAll, expect, test } from 'vitest';
import { parseJson } from '../../src/platform/json.js';
import { configWith, everything, showroom, startInspector } from '../support/inspector.js';
import { cellar } from '../web/cellar.js';
import { button, choose, expectText, field, openPage } from './page.js';

const ui = await startInspector(configWith({ everything, showroom, cellar }));
afterAll(() => ui.close());
const shownJson = async (result) => parseJson(await result.locator('pre').innerText());

test('a form calls a tool of server-everything, by keyboard alone and with no model', async () => {
  const page = await openPage(ui.url);
  await field(page, 'Filter').fill('get-s');
  await page.getByRole('option', { name: 'get-structured-content' }).focus();
  await page.keyboard.press('ArrowDown');
  await page.getByRole('heading', { name: 'get-sum' }).waitFor();
  await expectText(page.locator('article header'), 'tokens');
  for (const key of ['Tab', 'Tab', '2', 'Tab', '4', '0', '.', '5', 'Enter']) await page.keyboard.press(key);
  await expectText(page.getByRole('region', { name: 'Result' }), 'The sum of 2 and 40.5 is 42.5');

  await button(page, 'Copy as command').click();
  await page.getByText('Copied').waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(
    /^tooldock call --config \S+ everything get-sum --args '\{"a":2,"b":40.5\}'$/,
  );
});

test('a form sends only what was touched, with huge integers exact, and agrees with its raw JSON', async () => {
  const page = await openPage(ui.url);
  const result = await choose(page, 'showroom', 'Tools', 'order');
  const sends = async (expected) => {
    await button(page, 'Call').click();
    await expect.poll(() => shownJson(result)).toEqual(expected);
  };
  await field(page, 'id').fill('1.5');
  await button(page, 'Call').click();
  await page.getByText('Give a whole number.').waitFor();
  expect(await result.count()).toBe(0);

  const id = 12345678901234567890123n;
  await field(page, 'id').fill(String(id));
  await field(page, 'note').fill('Typed and then removed');
  await field(page, 'note').fill('');
  await sends({ id });

  await field(page, 'gift').selectOption('false');
  await field(page, 'null').check();
  await field(page, 'card').check();
  await button(page, 'Add to lines').click();
  await button(page, 'Add to lines').click();
  await field(page, 'count').first().fill('7');
  await field(page, 'item').last().fill('茶\n叶');
  await button(page, 'Remove lines[0]').click();
  expect(await field(page, 'count').inputValue()).toBe('');
  await field(page, 'The kind of delivery').selectOption('hand');
  await button(page, 'Fill in delivery').click();
  const whole = {
    id,
    gift: false,
    coupon: null,
    extras: ['card'],
    lines: [{ item: '茶\n叶' }],
    delivery: { by: 'hand' },
  };
  await sends(whole);

  const modes = page.getByRole('tablist', { name: 'Arguments' });
  await modes.getByText('JSON').click();
  expect(parseJson(await field(page, 'Arguments as JSON').inputValue())).toEqual(whole);
  await field(page, 'Arguments as JSON').fill('{"id": 9007199254740993, "extra": [1]}');
  await modes.getByText('Form').click();
  expect(await field(page, 'id').inputValue()).toBe('9007199254740993');
  await sends({ id: 9007199254740993n, extra: [1] });
});

test('variants and choices can be told apart, and a change of variant keeps what was typed', async () => {
  const page = await openPage(ui.url);
  const result = await choose(page, 'cellar', 'Tools', 'find');
  await expectText(page.locator('form'), 'Name 酒名');
  await field(page, 'name').fill('Rioja');
  await field(page, 'id').selectOption({ label: '"1"' });
  await field(page, 'The kind of Arguments').selectOption({ label: '2. name, year' });
  await field(page, 'year').fill('2019');
  await button(page, 'Call').click();
  await expect.poll(() => shownJson(result)).toEqual({ id: '1', name: 'Rioja', year: 2019 });
});

test('images, audio, errors, templates and prompts are shown, with completion', async () => {
  const page = await openPage(ui.url);
  const suggestions = () => page.locator('datalist option').evaluateAll((all) => all.map(({ value }) => value));
  const result = await choose(page, 'everything', 'Tools', 'get-tiny-image');
  await button(page, 'Call').click();
  await expect.poll(() => result.locator('img').evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);

  await choose(page, 'everything', 'Resources', 'Dynamic Text Resource');
  await field(page, 'resourceId').fill('7');
  await button(page, 'Read').click();
  await expectText(result, 'Resource 7');

  await choose(page, 'everything', 'Prompts', 'completable-prompt');
  await field(page, 'department').fill('Eng');
  await expect.poll(suggestions).toEqual(['Engineering']);
  await field(page, 'department').fill('Engineering');
  await field(page, 'name').fill('A');
  await expect.poll(suggestions).toContain('Alice');
  await button(page, 'Get').click();
  await expectText(result, 'Engineering');

  await choose(page, 'showroom', 'Tools', 'beep');
  await button(page, 'Call').click();
  await expect.poll(() => result.locator('audio').evaluate((audio) => audio.duration)).toBeGreaterThan(0);
  await choose(page, 'cellar', 'Tools', 'backup');
  await button(page, 'Call').click();
  await expectText(result, 'This file holds a secret');
  await choose(page, 'showroom', 'Tools', 'fail');
  await button(page, 'Call').click();
  await expectText(result, 'Tool error');
});

test('a call shows progress, can be cancelled, and can ask the user', async () => {
  const page = await openPage(ui.url);
  const result = await choose(page, 'showroom', 'Tools', 'hang');
  await button(page, 'Call').click();
  await expectText(result, '1 / 4 · Warming up');
  await button(page, 'Cancel').click();
  await expectText(result, 'Cancelled');
  await page.getByRole('tab', { name: 'Log' }).click();
  await expectText(page.getByRole('log'), 'hang was cancelled');

  await choose(page, 'showroom', 'Tools', 'ask');
  const dialog = page.getByRole('dialog', { name: 'showroom asks' });
  await button(page, 'Call').click();
  await field(dialog, 'name').fill('李雷');
  await button(dialog, 'Send').click();
  await expect.poll(() => shownJson(result)).toEqual({ action: 'accept', content: { name: '李雷', seats: 2 } });
  await button(page, 'Call').click();
  await dialog.press('Escape');
  await expect.poll(() => shownJson(result)).toEqual({ action: 'cancel' });

  await button(page, 'Restart').click();
  await page.getByRole('tab', { name: 'Log' }).click();
  await expect.poll(() => page.getByText('started with [secret]').count()).toBe(2);
});

test('it follows the browser into Chinese, dark and a narrow window', async () => {
  const page = await openPage(ui.url, '', {
    locale: 'zh-CN',
    colorScheme: 'dark',
    viewport: { width: 360, height: 700 },
  });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await page.getByRole('option', { name: 'Echoes back' }).click();
  await field(page, 'message').fill('你好');
  await button(page, '调用').click();
  await expectText(page.getByRole('region', { name: '结果' }), 'Echo: 你好');
  for (const [name, sign] of [
    ['对话', '对话需要一个模型'],
    ['追踪', '条消息'],
    ['服务器', 'Echo: 你好'],
  ]) {
    await page.getByRole('link', { name }).click();
    await expectText(page.locator('main'), sign);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  }

  expect(await background()).not.toBe('rgb(255, 255, 255)');
  await button(page, '浅色主题').click();
  await button(page, 'EN').click();
  await page.reload();
  await button(page, 'Restart').waitFor();
  expect(await background()).toBe('rgb(255, 255, 255)');

  await button(page, 'Dark theme').click();
  await page.emulateMedia({ colorScheme: 'light' });
  await expect.poll(background).toBe('rgb(255, 255, 255)');
});
