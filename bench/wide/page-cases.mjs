// The inspector's page, from asking for it until it lists the server's tools. Only if chromium is on PATH.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { cli, startNode, stop, writeConfig } from '../lib/processes.mjs';
import { onStdio, TOOL_COUNTS, withTools } from './runners.mjs';

const executablePath = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find(existsSync);

async function load(size) {
  const config = writeConfig('page', { bench: onStdio('tooldock', withTools(size)) });
  const inspector = startNode([cli, 'ui', '--no-open', '--config', config], {}, ['ignore', 'pipe', 'ignore']);
  const address = once(inspector.stdout, 'data');
  const { chromium } = await import('playwright-core');
  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  try {
    const [page, url] = [await browser.newPage(), String(await address).trim()];
    const started = performance.now();
    await page.goto(url);
    await page.getByRole('listbox', { name: 'Tools' }).getByText('add', { exact: true }).waitFor();
    return performance.now() - started;
  } finally {
    await browser.close();
    await stop(inspector);
  }
}

export const pageCases = executablePath ? [["Tools: the page's load", TOOL_COUNTS, { tooldock: load }]] : [];
