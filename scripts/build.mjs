// Bundles src/ into dist/. With --types, also writes the declarations.
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, rmSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';
import { writeLicences } from './licences.mjs';

const INSIDE_THE_COMMAND = [
  // Nearly every command needs these, and finding them in node_modules takes longer than running them.
  ...['@cfworker/json-schema', 'commander', 'env-paths', 'eventsource-parser', 'fastest-levenshtein'],
  // The default export of an ES module does not survive the bundler's `require`.
  'string-width',
];

const isPackage = (id) => !/^(\.|src\/|@oxc-project\/)/.test(id) && !isAbsolute(id);

const bundle = (input, output, inlined = []) =>
  build({
    input,
    platform: 'node',
    external: (id, importer) => isPackage(id) && !inlined.includes(id) && !importer?.includes('node_modules'),
    transform: { target: 'node20' },
    output: { dir: 'dist', comments: false, ...output },
  });

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });

const programs = readdirSync('src/servers/bin').map((file) => [
  `servers/${file.slice(0, -3)}`,
  `src/servers/bin/${file}`,
]);
const library = { index: 'src/index.ts', server: 'src/server/index.ts', ...Object.fromEntries(programs) };
// What both the client and the server always need would otherwise be a dozen small files, each slow to load.
const core = {
  name: 'core',
  test: /src.(protocol|platform.(errors|json|timers)|schema.(index|compile|tool-result)|rpc.(lines|service))/,
};
await bundle(library, { chunkFileNames: '[name]-[hash].js', codeSplitting: { groups: [core] } });

// The command is CommonJS, which Node loads in about half the time.
const names = { entryFileNames: '[name].cjs', chunkFileNames: '[name]-[hash].cjs' };
const command = await bundle({ cli: 'src/cli/main.ts' }, { format: 'cjs', strict: true, ...names }, INSIDE_THE_COMMAND);
writeLicences('dist/licences.txt', command.output);
chmodSync('dist/cli.cjs', 0o755);

await import('./build-page.mjs');
if (process.argv.includes('--types')) {
  const tsc = 'node_modules/typescript/bin/tsc';
  execFileSync(process.execPath, [tsc, '--emitDeclarationOnly', '--noCheck'], { stdio: 'inherit' });
}
