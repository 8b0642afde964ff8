// A race is { title, unit, contenders: { name: async () => ({ value, memory?, start? }) }, goals? }.
// A goal is [label, ratio to reach, (figures) => ratio].

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];

export const peersOf = (figures) => Object.keys(figures).filter((name) => !/^(tooldock|bare)/.test(name));
const ofPeers = (figures, key) => peersOf(figures).map((name) => figures[name][key]);

export const timesHighestRate = (goal) => [
  'times the fastest peer',
  goal,
  (figures) => figures.tooldock.value / Math.max(...ofPeers(figures, 'value')),
];

/** For times and memory, where less is better. With no `peer`, the best one counts. */
export const timesLess = (label, goal, key, peer) => [
  label,
  goal,
  (figures) => (peer ? figures[peer][key] : Math.min(...ofPeers(figures, key))) / figures.tooldock[key],
];

/** Contenders take turns, so that a busy moment of the machine hits them all. */
export async function measure({ title, unit, contenders, goals = [] }, runs, only) {
  const names = Object.keys(contenders).filter((name) => !only || only.includes(name));
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let run = 0; run < runs; run++) for (const name of names) samples[name].push(await contenders[name]());
  const medians = (list) =>
    Object.fromEntries(Object.keys(list[0]).map((key) => [key, median(list.map((s) => s[key]))]));
  const figures = Object.fromEntries(names.map((name) => [name, medians(samples[name])]));
  const judged = (only ? [] : goals).map(([label, goal, ratioOf]) => {
    const ratio = ratioOf(figures);
    return { label, goal, ratio, met: ratio >= goal };
  });
  return { title, unit, figures, goals: judged };
}

const shown = (number) => number?.toLocaleString('en', { maximumFractionDigits: number < 10 ? 2 : 0 }) ?? '';

export function report({ title, unit, figures, goals }) {
  const headings = { value: unit, memory: 'peak MB', start: 'start ms' };
  const columns = Object.keys(headings).filter((key) => Object.values(figures).some((figure) => key in figure));
  const row = (cells) => `| ${cells.join(' | ')} |`;
  return [
    `### ${title}\n`,
    row(['', ...columns.map((key) => headings[key])]),
    row(['---', ...columns.map(() => '--:')]),
    ...Object.entries(figures).map(([name, figure]) => row([name, ...columns.map((key) => shown(figure[key]))])),
    '',
    ...goals.map(
      ({ label, goal, ratio, met }) => `- ${ratio.toFixed(2)} ${label} (goal ${goal}${met ? '' : ', missed'})`,
    ),
    '',
  ].join('\n');
}
