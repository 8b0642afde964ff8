// Bundles src/ into dist/. With --types, also writes the declarations.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });

const input = { index: 'src/index.ts', server: 'src/server/index.ts', cli: 'src/cli/main.ts' };
for (const file of existsSync('src/servers/bin') ? readdirSync('src/servers/bin') : []) {
  input[`servers/${file.replace(/\.ts$/, '')}`] = `src/servers/bin/${file}`;
}

await build({
  input,
  platform: 'node',
  external: (id) => !id.startsWith('.') && !isAbsolute(id) && !id.startsWith('src/') && !id.startsWith('@oxc-project/'),
  transform: { target: 'node20' },
  output: { dir: 'dist', chunkFileNames: '[name]-[hash].js' },
});
chmodSync('dist/cli.js', 0o755);

if (existsSync('scripts/build-page.mjs')) await import('./build-page.mjs');
if (process.argv.includes('--types')) {
  const tsc = 'node_modules/typescript/bin/tsc';
  execFileSync(process.execPath, [tsc, '--emitDeclarationOnly', '--noCheck'], { stdio: 'inherit' });
}
