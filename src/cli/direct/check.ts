import { loadConfig, loadEnvironment } from '../../config/index.js';
import { oneLine } from '../../hub/text-size.js';
import { checkServers, type Report, type ServerSummary } from '../../inspect/check/check.js';
import type { Finding } from '../../inspect/check/finding.js';
import { localModelStatus } from '../../models/local/index.js';
import { resolveModel } from '../../models/resolve.js';
import { messageOf, UsageError } from '../../platform/errors.js';
import { hubNotes } from '../hub-notes.js';
import type { GlobalOptions } from '../options.js';
import { divertNotes, print, printJson, terminalText } from '../output.js';
import { chooseServers, makeHub } from '../servers.js';
import { interruptibly } from './with-hub.js';

export type CheckOptions = GlobalOptions & { strict?: boolean };

const setUp = (level: Finding['level'], problem: string): Finding => ({ level, area: 'set-up', problem });
const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

/** Asks no model anything, and downloads none. */
async function modelFindings({ model, baseUrl }: GlobalOptions): Promise<Finding[]> {
  const { env, notices } = await loadEnvironment();
  const problems = [...notices];
  const chosen = model ?? env.TOOLDOCK_MODEL;
  try {
    if (!/^local(\/|$)/i.test(chosen ?? '')) await resolveModel(model, { baseUrl, env });
  } catch (error) {
    if (chosen || baseUrl || !localModelStatus().ready) problems.push(messageOf(error));
  }
  return problems.map((problem) => setUp('warning', problem));
}

async function examine(words: string[], options: CheckOptions): Promise<Report> {
  try {
    await loadConfig({ file: options.config });
  } catch (error) {
    if (error instanceof UsageError) return { servers: [], findings: [setUp('error', error.message)] };
    throw error;
  }
  const findings: Finding[] = [];
  divertNotes((notice) => findings.push(setUp('warning', notice)));
  const chosen = await chooseServers(words, options).finally(() => divertNotes(undefined));
  // Whoever checks the servers that they name, say in CI, needs no model for that.
  if (!chosen.named || options.model || options.baseUrl) findings.push(...(await modelFindings(options)));

  const notes = hubNotes(options, { failures: false });
  const hub = await makeHub(chosen, options, {
    cache: false,
    onEvent: (event) => event.type === 'oddity' || notes(event),
  });
  const report = await interruptibly(hub, (signal) => checkServers(hub, signal));
  return { ...report, findings: [...findings, ...report.findings] };
}

function describeFinding({ level, area, tool, problem, fix }: Finding): string {
  const text = `${tool === undefined ? '' : `${oneLine(tool)}: `}${problem}${fix ? `\nFix: ${fix}` : ''}`;
  return `  ${level.padEnd(7)}  ${area.padEnd(11)}  ${text.replaceAll('\n', `\n${' '.repeat(24)}`)}`;
}

function heading({ name, started, protocolVersion, tools, tokens }: ServerSummary): string {
  return `${name}: ${started ? `${count(tools, 'tool')}, about ${tokens} tokens, protocol ${protocolVersion}` : 'did not start'}`;
}

export async function check(words: string[], options: CheckOptions): Promise<void> {
  const { servers, findings: found } = await examine(words, options);
  const graded = options.strict ? found.map((finding): Finding => ({ ...finding, level: 'error' })) : found;
  const findings = graded.toSorted((a, b) => a.level.localeCompare(b.level));
  const errors = findings.filter(({ level }) => level === 'error').length;
  const warnings = findings.length - errors;
  if (errors > 0) process.exitCode = 1;
  if (options.json) return printJson({ ok: errors === 0, errors, warnings, servers, findings });

  const about = (server?: string): string[] => findings.filter((each) => each.server === server).map(describeFinding);
  const lines = [
    ...(about().length > 0 ? ['Set-up', ...about()] : []),
    ...servers.flatMap((server) => [heading(server), ...about(server.name)]),
    findings.length === 0 ? '\nNo problems found.' : `\n${count(errors, 'error')}, ${count(warnings, 'warning')}.`,
  ];
  print(terminalText(lines.join('\n')));
}
