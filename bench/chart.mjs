// Draws the docs' chart. Usage: node bench/chart.mjs RESULTS.json > docs/benchmarks.svg
import { readFileSync } from 'node:fs';
import { peersOf } from './lib/report.mjs';

const [WIDTH, LABELS, BARS, ROW] = [760, 170, 460, 18];
const { results } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const text = (x, y, content, more = '') => `<text x="${x}" y="${y}" ${more}>${content.replaceAll('`', '')}</text>`;
const colourOf = (name) => (name === 'tooldock' ? '#2563eb' : name === 'bare loop' ? '#d4d4d8' : '#8b8b95');

const shapes = [];
let y = 6;
for (const { title, unit, figures } of results.filter((result) => peersOf(result.figures).length > 0)) {
  const bars = Object.entries(figures).filter(([name]) => !name.startsWith('tooldock,'));
  const longest = Math.max(...bars.map(([, { value }]) => value));
  y += ROW + 6;
  shapes.push(text(12, y, `${title} (${unit}; ${unit === 'ms' ? 'less' : 'more'} is better)`, 'font-weight="600"'));
  for (const [name, { value }] of bars) {
    y += ROW;
    const length = Math.round((value / longest) * BARS);
    shapes.push(
      text(LABELS - 8, y, name, 'text-anchor="end"'),
      `<rect x="${LABELS}" y="${y - 11}" width="${length}" height="13" rx="2" fill="${colourOf(name)}"/>`,
      text(LABELS + length + 6, y, Math.round(value).toLocaleString('en')),
    );
  }
}
console.log(`<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + 16}" font-family="sans-serif" font-size="12" fill="#18181b">
<rect width="100%" height="100%" fill="#fff"/>
${shapes.join('\n')}
</svg>`);
