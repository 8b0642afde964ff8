// Keeps every test, and every process it starts, away from the developer's keys, state and network.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

for (const name of Object.keys(process.env)) {
  if (/_API_KEY$|_MODEL$|_BASE_URL$|^(TOOLDOCK|OLLAMA)_|_proxy$|^(FORCE|NO)_COLOR$/i.test(name))
    delete process.env[name];
}

const home = mkdtempSync(join(tmpdir(), 'tooldock-test-'));
process.env.TOOLDOCK_HOME = home;
afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));

// A test that forgets its own mock meets this one, not a real Ollama or weather service.
const nothing = createServer((_, response) => response.writeHead(404).end()).unref();
await once(nothing.listen(0, '127.0.0.1'), 'listening');
for (const name of ['OLLAMA_HOST', 'NWS_BASE_URL', 'OPEN_METEO_BASE_URL', 'OPEN_METEO_GEOCODING_URL']) {
  process.env[name] = `http://127.0.0.1:${nothing.address().port}`;
}
