// Usage: npm run bench -- [SUITE...] [--runs N] [--only NAME] [--out FILE.json] [--catalog TOOLS.jsonl]
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { benchPath } from './lib/processes.mjs';
import { measure, report } from './lib/report.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '3' },
    only: { type: 'string', multiple: true },
    out: { type: 'string' },
    catalog: { type: 'string' },
  },
});
const suites = readdirSync(benchPath('suites')).map((file) => file.replace('.mjs', ''));
const unknown = positionals.find((name) => !suites.includes(name));
if (unknown) throw new Error(`There is no suite "${unknown}". There are: ${suites.join(', ')}.`);

if (!existsSync(benchPath('node_modules'))) {
  // Some peers ask for a later Node than 20, and run on it all the same.
  execFileSync('npm', ['ci', '--ignore-scripts', '--loglevel=error'], { cwd: benchPath('.'), stdio: ['ignore', 2, 2] });
}

const machine = `Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model.trim()}`;
console.log(`${machine}. Medians of ${values.runs} interleaved runs.\n`);
const results = [];
for (const name of positionals.length > 0 ? positionals : ['servers', 'clients', 'gateway', 'commands', 'hub']) {
  const { default: races } = await import(`./suites/${name}.mjs`);
  for await (const race of races(values)) {
    const result = await measure(race, Number(values.runs), values.only);
    console.log(report(result));
    results.push(result);
  }
}
const goals = results.flatMap((result) => result.goals);
console.log(`${goals.filter((goal) => goal.met).length} of ${goals.length} goals met`);
if (values.out) writeFileSync(values.out, JSON.stringify({ machine, results }, undefined, 2));
