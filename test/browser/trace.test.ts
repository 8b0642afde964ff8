import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { runCommand, scratch } from '../support/command.js';
import { configWith, showroom, startInspector } from '../support/inspector.js';
import { button, expectText, field, openPage } from './page.js';

const ui = await startInspector(configWith({ showroom }));
afterAll(() => ui.close());
const listOf = (page) => page.getByRole('listbox', { name: 'Trace' });

test('a request is found, edited, resent and exported, and the export replays and opens', async () => {
  const page = await openPage(ui.url, '#trace');
  const [rows, details] = [listOf(page).getByRole('option'), field(page, 'Details')];
  await ui.callTool('showroom', 'order', { id: 9007199254740993n });
  await field(page, 'Filter').fill('tools/call');
  await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringMatching(/showroom.*order.*\d m?s/s)]);
  await rows.click();
  await expectText(details, '"structuredContent"');

  await button(page, 'Edit and resend').click();
  const params = await field(page, 'Parameters').inputValue();
  await field(page, 'Parameters').fill(params.replace('9007199254740993', '9007199254740995'));
  await button(details, 'Send').click();
  await expectText(page.getByRole('region', { name: 'Result' }), '"id": 9007199254740995');
  await expect.poll(() => rows.count()).toBe(2);

  const path = join(scratch(), 'traffic.jsonl');
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export recording').click()]);
  await download.saveAs(path);
  expect((await runCommand(['call', path, 'order', 'id=9007199254740995'])).stdout).toContain('9007199254740995');

  await using replay = await startInspector([path]);
  const replayed = await replay.callTool('showroom', 'order', { id: 9007199254740993n });
  expect(replayed.structuredContent).toEqual({ id: 9007199254740993n });

  await button(page, 'Clear').click();
  await expect.poll(() => rows.count()).toBe(0);
  await page.locator('input[type=file]').setInputFiles(path);
  await page.getByText('Showing the recording traffic.jsonl').waitFor();
  await expect.poll(() => rows.filter({ hasText: 'tools/call' }).count()).toBe(2);
  await button(page, 'Back to the live trace').click();
  await expect.poll(() => rows.filter({ hasText: 'tools/call' }).count()).toBe(0);
});

test('50,000 messages can be followed, scrolled and searched, while the page holds few of them', async () => {
  const page = await openPage(ui.url, '#trace');
  const list = listOf(page);
  await ui.callTool('showroom', 'flood', { count: 50_000 });
  await expectText(list, 'line-50000-end');
  await expectText(page.locator('footer'), 'Rows: 50,0');

  await list.evaluate((element) => element.scrollTo(0, element.scrollHeight / 2));
  await expectText(list, 'line-25000-end');
  await ui.callTool('showroom', 'fail');
  await expectText(list, 'line-25000-end');
  await list.press('End');
  await expectText(list, 'line-50000-end');
  await list.press('Home');
  await expectText(list, 'line-1-end');
  await expect.poll(() => list.getByRole('option', { selected: true }).getAttribute('aria-posinset')).toBe('1');
  expect(await list.getByRole('option').count()).toBeLessThan(100);

  await field(page, 'Filter').fill('LINE-31415-');
  await expect
    .poll(() => list.getByRole('option').allInnerTexts())
    .toEqual([expect.stringContaining('line-31415-end')]);
  await field(page, 'Filter').fill('');
  await button(page, 'Follow the newest').click();
  await expectText(list, 'Failed');

  const devtools = await page.context().newCDPSession(page);
  await devtools.send('HeapProfiler.collectGarbage');
  expect((await devtools.send('Runtime.getHeapUsage')).usedSize).toBeLessThan(15e6);
});
