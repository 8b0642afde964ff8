import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, expect, test } from 'vitest';
import { configWith, showroom, startInspector } from '../support/inspector.js';
import { startStrictModel } from '../support/strict-model.js';
import { button, choose, expectText, field, openPage } from './page.js';

/** Stands for any other site, and notes what is fetched from it. */
const fetched = [];
const other = createServer((request, response) => fetched.push(request.url) && response.end('Another site'));
await once(other.listen(0, '127.0.0.1'), 'listening');
const trap = `http://127.0.0.1:${other.address().port}/trap`;

const reply = `<img src="${trap}" onerror="window.hacked=1"> ![chart](${trap}) [click](javascript:window.hacked=1) Bye.`;
const model = await startStrictModel([{ calls: [{ name: 'markup' }] }, reply]);
const servers = configWith({ showroom: { ...showroom, args: [...showroom.args, trap] } });
const ui = await startInspector([...servers, '--yes'], model.env);
afterAll(() => Promise.all([ui.close(), model.close(), other.close().closeAllConnections()]));

test('markup from a server or a model stays text, and loads nothing', async () => {
  const page = await openPage(ui.url);
  const script = `<script>window.hacked=1</script> ![x](${trap})`;
  const result = await choose(page, 'showroom', 'Tools', 'markup');
  await expectText(page.locator('article header'), script);
  await button(page, 'Call').click();
  await expectText(result, script);
  await expect.poll(() => result.locator('img').evaluate((image) => image.naturalWidth)).toBe(9);
  await page.getByRole('tab', { name: 'About' }).click();
  await expectText(page.locator('article'), script);

  await page.getByRole('link', { name: 'Chat' }).click();
  await field(page, 'Message').fill('Show it');
  await button(page, 'Send').click();
  await expectText(page.getByRole('log'), 'onerror="window.hacked=1"> [chart] click Bye.');
  await page.getByRole('link', { name: 'Trace' }).click();
  await page.getByRole('option', { name: 'tools/call' }).last().click();
  await expectText(field(page, 'Details'), script);

  expect(await page.locator('main :is(script, iframe, img:not([src^="data:"]), a[href^="javascript"])').count()).toBe(
    0,
  );
  expect(await page.evaluate(() => window.hacked)).toBeUndefined();
  expect(fetched).toEqual([]);
});

test('with no token or a wrong one, the page shows nothing but how to get in', async () => {
  for (const query of ['', '?token=wrong']) {
    const page = await openPage(`${ui.url.origin}/${query}`);
    await page.getByText('This page needs its token').waitFor();
    expect(await page.content()).not.toContain('showroom');
    expect(await page.evaluate(async () => (await fetch('/api/watch', { method: 'POST' })).status)).toBe(401);
  }
});

test('the token leaves the address bar, and the page says when tooldock has stopped', async () => {
  const page = await openPage(ui.url);
  await page.getByRole('heading', { name: 'showroom' }).waitFor();
  expect(page.url()).toBe(`${ui.url.origin}/`);
  expect(await page.context().cookies()).toEqual([]);
  expect((await ui.close()).status).toBe(0);
  await expectText(page.getByRole('alert'), 'tooldock has stopped');
});
