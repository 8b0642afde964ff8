// What the other suites leave out, small and at ten times the size. Here --only takes words of a case's title.
import { cli } from '../lib/processes.mjs';
import { measure, peersOf, timesLess } from '../lib/report.mjs';
import { commandCases, MCPORTER } from '../wide/command-cases.mjs';
import { libraryCases } from '../wide/library-cases.mjs';
import { pageCases } from '../wide/page-cases.mjs';
import { guarded } from '../wide/runners.mjs';
import { check } from '../wide/samples.mjs';

const shown = (number) =>
  number === Infinity ? 'fails' : number.toLocaleString('en', { maximumFractionDigits: number < 10 ? 1 : 0 });
const count = (number) => (number < 1e6 ? shown(number) : `${number / 1e6} M`);
const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);

async function rowOf([title, sizes, runners], runs) {
  const both = (run) => async () => ({ small: await run(sizes[0]), large: await run(sizes[1]) });
  const contenders = Object.fromEntries(Object.entries(runners).map(([name, run]) => [name, both(run)]));
  const { figures } = await measure({ contenders }, runs);
  const pair = (name) => `${shown(figures[name].small)} / ${shown(figures[name].large)}`;
  const [peer] = peersOf(figures).sort((a, b) => figures[a].large - figures[b].large);
  const growth = `${shown(figures.tooldock.large / figures.tooldock.small)}x`;
  return [title, sizes.map(count).join(' / '), pair('tooldock'), growth, peer ?? '', peer ? pair(peer) : ''];
}

const help =
  (...program) =>
  async () => {
    const { stdout, stderr, time } = await guarded([...program, '--help']);
    check((stdout + stderr).includes('Usage:'), 'the help');
    return { value: time };
  };

export default async function* races({ runs, only }) {
  console.log('### Small, and ten times the size\n');
  printRow(['', 'sizes', 'tooldock, ms', 'growth', 'best peer', 'its ms']);
  printRow(['---', '--:', '--:', '--:', '---', '--:']);
  for (const each of [...libraryCases, ...commandCases, ...pageCases]) {
    if (!only || only.some((words) => each[0].includes(words))) printRow(await rowOf(each, Number(runs)));
  }
  console.log();
  if (only) return;
  yield {
    title: '`--help`, whole process',
    unit: 'ms',
    contenders: { tooldock: help(cli), mcporter: help(MCPORTER), 'bare Node': help('-p', '"Usage:"', '--') },
    goals: [timesLess('times mcporter', 1, 'value')],
  };
}
