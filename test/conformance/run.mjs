// Runs the published MCP conformance suite against our fixtures.
//   npm run conformance -- [server|gateway|gateway-legacy|client] [REVISION] [SCENARIO...]
// The suite needs Node 24: the running Node, or the one that the variable NODE24 names.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const SUITE = here('suite/node_modules/@modelcontextprotocol/conformance');
const PRELOAD = new URL('loopback.mjs', import.meta.url).href;
const REVISIONS = ['2026-07-28', '2025-11-25'];

/** Each is a script and its arguments: it listens on a free loopback port and prints its URL. */
const SERVERS = {
  server: [here('server.mjs'), '0'],
  gateway: [here('gateway.mjs'), 'modern'],
  'gateway-legacy': [here('gateway.mjs'), 'legacy'],
};

/** The unscored scenarios that apply to a target, if not all do. */
const UNSCORED = {
  client: /client-credentials|json-schema/,
  // A tool cannot make a gateway drop its caller's stream, and an older server has no tasks extension.
  gateway: /^(?!server-sse-polling)/,
  'gateway-legacy': /^(?!server-sse-polling|tasks-)/,
};

function stop(message) {
  console.error(message);
  process.exit(2);
}

const suiteNode = Number.parseInt(process.versions.node, 10) >= 24 ? process.execPath : process.env.NODE24;
if (!suiteNode) stop('The conformance suite needs Node 24. Run this with it, or set NODE24 to its path.');
if (!existsSync(SUITE)) {
  const options = { cwd: here('suite'), stdio: ['ignore', 2, 2], shell: process.platform === 'win32' };
  execFileSync('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-engine-strict', '--loglevel=error'], options);
}
const { parse } = createRequire(here('suite/package.json'))('yaml');
const results = mkdtempSync(join(tmpdir(), 'tooldock-conformance-'));
const freshEnv = () => ({
  ...process.env,
  NODE_EXTRA_CA_CERTS: undefined,
  TOOLDOCK_HOME: mkdtempSync(join(results, 'home-')),
});

/** Runs the suite once, and gives each of `scenarios` its checks. */
async function runSuite(args, scenarios) {
  const folder = mkdtempSync(join(results, 'checks-'));
  const command = ['--import', PRELOAD, join(SUITE, 'dist/index.js'), ...args, '--output-dir', folder];
  const { error, stderr } = await new Promise((resolve) => {
    const options = { env: freshEnv(), maxBuffer: 1 << 28, timeout: 900_000 };
    execFile(suiteNode, command, options, (error, _stdout, stderr) => resolve({ error, stderr }));
  });
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('checks.json'));
  const scenarioOf = (file) => file.replaceAll('\\', '/').replace(/-\d{4}-\d\d-\d\dT.*/, '');
  return scenarios.map((scenario) => {
    const file = files.find((file) => scenarioOf(file) === (args[0] === 'server' ? `server-${scenario}` : scenario));
    const checks = file ? JSON.parse(readFileSync(join(folder, file), 'utf8')) : [];
    const crashed = !file || (Boolean(error) && scenarios.length === 1);
    return { scenario, checks, crash: crashed ? stderr.split('\nChecks:')[0].slice(-2000) : undefined };
  });
}

const runOne = (args, revision, scenario) =>
  runSuite([...args, '--scenario', scenario, '--spec-version', revision, '--force'], [scenario]);

async function runEach(args, revision, scenarios, atOnce) {
  const waiting = [...scenarios];
  const outcomes = [];
  const work = async () => {
    while (waiting.length > 0) outcomes.push(...(await runOne(args, revision, waiting.shift())));
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  return outcomes;
}

async function runServer(name, revision, scenarios, whole) {
  const child = spawn(process.execPath, SERVERS[name], { env: freshEnv(), stdio: ['pipe', 'pipe', 'inherit'] });
  try {
    for await (const line of createInterface(child.stdout)) {
      const url = /http:\/\/\S+/.exec(line)?.[0];
      if (!url) continue;
      const args = ['server', '--url', url];
      return await (whole
        ? runSuite([...args, '--requirements', revision], scenarios)
        : runEach(args, revision, scenarios, 1));
    }
    throw new Error(`${SERVERS[name][0]} ended without printing its URL`);
  } finally {
    child.kill();
  }
}

// One scenario at a time, since only then does the suite judge the client's exit status too.
function runClient(revision, scenarios) {
  const command = `"${process.execPath}" --import "${PRELOAD}" "${here('client.mjs')}"`;
  return runEach(['client', '--command', command, '--timeout', '90000'], revision, scenarios, availableParallelism());
}

const withStatus = (checks, ...statuses) => checks.filter((check) => statuses.includes(check.status));

/** The suite ticks a scenario that checked nothing, so a pass here needs a check that succeeded. */
function judge({ scenario, checks, crash }) {
  const faults = withStatus(checks, 'FAILURE', 'WARNING');
  const passed = withStatus(checks, 'SUCCESS').length;
  let verdict = faults.length > 0 || crash !== undefined ? 'FAIL' : 'pass';
  if (verdict === 'pass' && passed === 0) verdict = withStatus(checks, 'SKIPPED').length > 0 ? 'skip' : 'FAIL';
  console.log(`  ${verdict}  ${scenario} (${passed}/${passed + faults.length} checks)`);
  for (const check of verdict === 'skip' ? checks : [...faults, ...withStatus(checks, 'SKIPPED')]) {
    console.log(`        ${check.status} ${check.id}: ${check.errorMessage ?? check.description}`);
  }
  if (crash) console.log(crash.replace(/^/gm, '        '));
  return { scenario, verdict, passed, faults: faults.length };
}

function count(verdicts) {
  const sum = (key) => verdicts.reduce((total, verdict) => total + verdict[key], 0);
  const having = (wanted) => verdicts.filter(({ verdict }) => verdict === wanted).length;
  const skipped = having('skip') > 0 ? `, ${having('skip')} skipped by the suite` : '';
  return `${having('pass')}/${verdicts.length} (${sum('passed')} checks passed, ${sum('faults')} failed${skipped})`;
}

const words = process.argv.slice(2);
const targets = [...Object.keys(SERVERS), 'client'];
const chosen = (all) => (all.some((item) => words.includes(item)) ? all.filter((item) => words.includes(item)) : all);
const named = words.filter((word) => !targets.includes(word) && !REVISIONS.includes(word));
const wanted = (scenario) => named.length === 0 || named.includes(scenario);

const plan = chosen(targets).flatMap((target) =>
  chosen(REVISIONS).map((revision) => {
    const side = target === 'client' ? 'client' : 'server';
    const requirements = parse(readFileSync(join(SUITE, 'requirements', `${revision}.yaml`), 'utf8'));
    const unscored = requirements.not_scored
      .filter(({ leg, scenario }) => leg === side && (UNSCORED[target]?.test(scenario) ?? true))
      .map(({ scenario }) => scenario);
    return { target, revision, unscored, scenarios: [...requirements[side], ...unscored].filter(wanted) };
  }),
);
const unknown = named.find((name) => !plan.some(({ scenarios }) => scenarios.includes(name)));
if (unknown) stop(`"${unknown}" is not a target (${targets.join(', ')}), a revision or one of their scenarios.`);

const summary = [];
for (const { target, revision, unscored, scenarios } of plan.filter(({ scenarios }) => scenarios.length > 0)) {
  console.log(`${target} ${revision}`);
  const outcomes = await (target === 'client'
    ? runClient(revision, scenarios)
    : runServer(target, revision, scenarios, named.length === 0));
  const verdicts = outcomes.map(judge);
  const extra = verdicts.filter(({ scenario }) => unscored.includes(scenario));
  const required = verdicts.filter((verdict) => !extra.includes(verdict));
  if (required.length > 0) summary.push(`${target} ${revision}: ${count(required)}`);
  if (extra.length > 0) summary.push(`${target} ${revision}, unscored: ${count(extra)}`);
  if (required.some(({ verdict }) => verdict !== 'pass') || extra.some(({ verdict }) => verdict === 'FAIL')) {
    process.exitCode = 1;
  }
}

if (process.exitCode) console.log(`\nEvery check is recorded under ${results}`);
else rmSync(results, { recursive: true });
console.log(`\n${summary.join('\n')}`);
