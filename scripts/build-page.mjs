// Builds the inspector's page into dist/page. scripts/build.mjs runs it, from the package's root.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'rolldown';

const source = 'src/web/page';
const target = 'dist/page';

const { output } = await build({
  input: { page: `${source}/main.tsx` },
  platform: 'browser',
  transform: { target: 'es2022' },
  output: { dir: target, minify: true },
});

const styles = ['base', 'parts', 'servers', 'chat', 'trace'].map((name) => `${source}/styles/${name}.css`);
writeFileSync(`${target}/page.css`, styles.map((path) => readFileSync(path, 'utf8')).join('\n'));
for (const name of ['index.html', 'icon.svg']) copyFileSync(`${source}/${name}`, `${target}/${name}`);

// The libraries are shipped inside the page, so their licences go with it.
const modules = output.flatMap((chunk) => chunk.moduleIds ?? []).map((id) => id.replaceAll('\\', '/'));
const libraries = new Set(modules.flatMap((id) => /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id) ?? []));
const licences = [...libraries].sort().map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.split('/node_modules/').at(-1)}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`;
});
writeFileSync(`${target}/licences.txt`, licences.join('\n\n'));
