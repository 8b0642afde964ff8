// Builds the inspector's page into dist/page. scripts/build.mjs runs it, from the package's root.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'rolldown';
import { writeLicences } from './licences.mjs';

const source = 'src/web/page';
const target = 'dist/page';

const { output } = await build({
  input: { page: `${source}/main.tsx` },
  platform: 'browser',
  transform: { target: 'es2022' },
  output: { dir: target, minify: true },
});

const styles = ['base', 'parts', 'form', 'servers', 'chat', 'trace'].map((name) => `${source}/styles/${name}.css`);
writeFileSync(`${target}/page.css`, styles.map((path) => readFileSync(path, 'utf8')).join('\n'));
for (const name of ['index.html', 'icon.svg']) copyFileSync(`${source}/${name}`, `${target}/${name}`);

writeLicences(`${target}/licences.txt`, output);
