// Keeps every test, and every process it starts, away from the developer's keys, state and network.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

for (const name of Object.keys(process.env)) {
  if (/_API_(KEY|MODEL)$|_BASE_URL$|^TOOLDOCK_|_proxy$|^(FORCE|NO)_COLOR$/i.test(name)) delete process.env[name];
}

const home = mkdtempSync(join(tmpdir(), 'tooldock-test-'));
process.env.TOOLDOCK_HOME = home;
afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
