// Checks values against a Standard Schema, keeping big integers exact.
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { isObject } from '../platform/json.js';
import { describeProblems, type Problem } from './problems.js';
import type { Outcome, Shape } from './types.js';

type Verdict = StandardSchemaV1.Result<unknown>;
type Container = Record<PropertyKey, unknown>;
export type Check = (value: unknown) => Verdict | Promise<Verdict>;

/** With the fields that zod and valibot add to the standard ones. */
interface Issue extends StandardSchemaV1.Issue {
  expected?: unknown;
  errors?: Issue[][];
}

const isContainer = (value: unknown): value is Container => typeof value === 'object' && value !== null;
const pathOf = (issue: Issue): PropertyKey[] =>
  Array.from(issue.path ?? [], (step) => (typeof step === 'object' ? step.key : step));
const valueAt = (root: unknown, path: readonly PropertyKey[]): unknown =>
  path.reduce((value, key) => (isContainer(value) ? value[key] : undefined), root);
const wouldRound = (value: bigint): string => `${value} is too large to be held exactly as a number (limit: ±2^53)`;

/** Paths of small integers where a bigint is wanted: JSON has one way to write both. */
function* integersToWiden(root: unknown, issues: readonly Issue[], base: PropertyKey[] = []): Generator<PropertyKey[]> {
  for (const issue of issues) {
    const path = [...base, ...pathOf(issue)];
    if (String(issue.expected).includes('bigint') && Number.isSafeInteger(valueAt(root, path))) yield path;
    for (const branch of issue.errors ?? []) if (Array.isArray(branch)) yield* integersToWiden(root, branch, path);
  }
}

function widen(root: unknown, paths: PropertyKey[][]): unknown {
  const holder = { root: structuredClone(root) };
  for (const path of paths) {
    const steps = ['root', ...path];
    const key = steps.pop() as PropertyKey;
    const parent = valueAt(holder, steps) as Container;
    parent[key] = BigInt(parent[key] as number);
  }
  return holder.root;
}

/** Finds a big integer that the schema let through as a rounded number, as `z.coerce.number()` does. */
function findRounded(input: unknown, output: unknown): Problem | undefined {
  if (input === output) return undefined;
  if (typeof input === 'bigint') {
    const rounded = output === Number(input) && !Number.isSafeInteger(output);
    return rounded ? { path: [], message: wouldRound(input) } : undefined;
  }
  if (!isContainer(input) || !isContainer(output)) return undefined;
  for (const key of Array.isArray(input) ? input.keys() : Object.keys(input)) {
    const found = findRounded(input[key], output[key]);
    if (found) return { path: [key, ...found.path], message: found.message };
  }
  return undefined;
}

function explain(root: unknown, issue: Issue): Problem {
  const path = pathOf(issue);
  const value = valueAt(root, path);
  const tooLarge = typeof value === 'bigint' && issue.expected === 'number';
  return { path, message: tooLarge ? wouldRound(value) : issue.message };
}

function conclude(check: Check, value: unknown, verdict: Verdict): Outcome | Promise<Outcome> {
  if (!verdict.issues) {
    const rounded = findRounded(value, verdict.value);
    return rounded ? { problem: describeProblems([rounded], (problem) => problem) } : verdict;
  }
  const paths = [...integersToWiden(value, verdict.issues)];
  if (paths.length > 0) return validateStandard(check, widen(value, paths));
  return { problem: describeProblems(verdict.issues, (issue) => explain(value, issue)) };
}

export function validateStandard(check: Check, value: unknown): Outcome | Promise<Outcome> {
  const verdict = check(value);
  return verdict instanceof Promise
    ? verdict.then((settled) => conclude(check, value, settled))
    : conclude(check, value, verdict);
}

/** Does what `z.object(shape)` would, without loading a second copy of the caller's zod. */
export function shapeCheck(shape: Shape, required: readonly string[]): Check {
  const fields = Object.entries(shape).map(([name, field]) => ({
    name,
    standard: field['~standard'],
    needed: required.includes(name),
  }));

  function combine(input: Container, verdicts: Verdict[]): Verdict {
    const value: Container = {};
    const issues: Issue[] = [];
    fields.forEach(({ name, needed }, index) => {
      const verdict = verdicts[index] as Verdict;
      if (verdict.issues) {
        for (const issue of verdict.issues) issues.push({ ...issue, path: [name, ...pathOf(issue)] });
      } else if (needed && input[name] === undefined) issues.push({ path: [name], message: 'a value is required' });
      else if (verdict.value !== undefined) value[name] = verdict.value;
    });
    return issues.length > 0 ? { issues } : { value };
  }

  return (input) => {
    if (!isObject(input)) return { issues: [{ message: 'expected an object' }] };
    const verdicts = fields.map(({ name, standard }) =>
      standard.validate(Object.hasOwn(input, name) ? input[name] : undefined),
    );
    return verdicts.some((verdict) => verdict instanceof Promise)
      ? Promise.all(verdicts).then((settled) => combine(input, settled))
      : combine(input, verdicts as Verdict[]);
  };
}
