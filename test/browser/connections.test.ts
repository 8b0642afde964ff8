// A browser has six connections to one host, for all its tabs together.
import { expect, test } from 'vitest';
import { configWith, showroom, startInspector } from '../support/inspector.js';
import { button, choose, expectText, openPage } from './page.js';

/** A headless browser never hides a tab by itself. */
const setHidden = (page, hidden) =>
  page.evaluate((value) => {
    Object.defineProperty(document, 'hidden', { value, configurable: true });
    document.dispatchEvent(new Event('visibilitychange'));
  }, hidden);

test('hanging calls leave the page working, and a reload cancels them and keeps its place', async () => {
  const servers = { a: showroom, b: showroom, c: showroom, d: showroom, e: showroom, f: showroom };
  await using ui = await startInspector(configWith(servers));
  const page = await openPage(ui.url);
  for (const server of Object.keys(servers)) {
    const result = await choose(page, server, 'Tools', 'hang');
    await button(page, 'Call').click();
    await expectText(result, 'Warming up');
  }
  const result = await choose(page, 'c', 'Tools', 'leak');
  await button(page, 'Call').click();
  await expectText(result, 'The key is [secret]');

  await page.reload();
  await page.getByRole('heading', { name: 'c', exact: true }).waitFor();
  await page.getByRole('heading', { name: 'leak' }).waitFor();
  const states = async () => (await ui.rows({ words: 'tools/call "hang"' })).rows.map(({ state }) => state);
  await expect.poll(states).toEqual(Array(6).fill('cancelled'));
});

test('hidden tabs make way for others, keep their calls running, and catch up when shown', async () => {
  await using ui = await startInspector(configWith({ showroom }));
  const calling = await openPage(ui.url);
  const result = await choose(calling, 'showroom', 'Tools', 'ask');
  await button(calling, 'Call').click();
  await calling.getByRole('dialog').waitFor();
  await setHidden(calling, true);

  const tabs = [];
  while (tabs.length < 6) {
    const tab = await calling.context().newPage();
    await tab.goto(ui.url.href);
    await tab.getByRole('dialog').waitFor();
    await setHidden(tab, true);
    tabs.push(tab);
  }
  await button(tabs[5], 'Decline').click();
  await expectText(result, 'decline');
  await setHidden(tabs[0], false);
  await tabs[0].getByRole('dialog').waitFor({ state: 'detached' });
  expect(await tabs[0].getByRole('alert').count()).toBe(0);
});
