import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';

const onPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name));
const executablePath = process.env.CHROMIUM ?? ['chromium', 'chromium-browser'].flatMap(onPath).find(existsSync);
if (!executablePath) throw new Error('These tests need chromium on PATH, or its path in CHROMIUM.');

const browser = await chromium.launch({
  executablePath,
  args: [
    '--disable-gpu',
    '--disable-quic',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
  ],
});
afterAll(() => browser.close());

/** A page in a new profile. Its test fails on any script error, and on anything that the content policy had to stop. */
export async function openPage(url, hash = '', options = {}) {
  const permissions = ['clipboard-read', 'clipboard-write'];
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, permissions, ...options });
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && problems.push(line.text()));
  onTestFinished(async () => {
    await context.close();
    expect(problems).toEqual([]);
  });
  await page.goto(`${url}${hash}`);
  return page;
}

export const button = (scope, name) => scope.getByRole('button', { name, exact: true });
export const field = (scope, name) => scope.getByLabel(name, { exact: true });
export const expectText = (locator, text) => expect.poll(() => locator.innerText()).toContain(text);

/** Opens a tool, resource or prompt in the Servers view, and gives the place where its result will be. */
export async function choose(page, server, tab, name) {
  await page.getByRole('listbox', { name: 'Servers' }).getByText(server, { exact: true }).click();
  await page.getByRole('tab', { name: tab }).click();
  await page.getByRole('listbox', { name: tab }).getByText(name, { exact: true }).click();
  return page.getByRole('region', { name: 'Result' });
}
