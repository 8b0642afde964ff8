import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratch, startCommand } from '../support/command.js';

test.runIf(process.platform === 'linux')('the browser is started with a token that works once', async () => {
  const folder = scratch();
  const opened = join(folder, 'opened');
  const browser = join(folder, 'browser');
  writeFileSync(browser, `#!/bin/sh\nprintf %s "$1" > "${opened}.part" && mv "${opened}.part" "${opened}"\n`, {
    mode: 0o755,
  });
  const desktop = { XDG_CURRENT_DESKTOP: 'X-Generic', DISPLAY: undefined, WAYLAND_DISPLAY: undefined };
  const { child, output, done } = startCommand(['ui', 'greeter', '--json'], { env: { ...desktop, BROWSER: browser } });
  onTestFinished(() => void child.kill());
  await expect.poll(() => existsSync(opened) && output.stdout).toBeTruthy();

  const launch = new URL(readFileSync(opened, 'utf8'));
  const headers = { authorization: `Bearer ${launch.searchParams.get('token')}` };
  const post = (name) => fetch(`${launch.origin}/api/${name}`, { method: 'POST', headers, body: '{}' });
  expect((await post('providers')).status).toBe(401);
  const { result: token } = await (await post('enter')).json();
  expect(JSON.parse(output.stdout)).toEqual({ url: `${launch.origin}/?token=${token}` });
  expect((await post('enter')).status).toBe(401);

  child.kill('SIGINT');
  expect((await done).status).toBe(130);
});
