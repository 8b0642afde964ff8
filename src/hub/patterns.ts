import type { ServerSettings } from '../platform/targets.js';

function matches(name: string, pattern: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return name === pattern;
  let at = name.startsWith(first) ? first.length : Infinity;
  for (const part of rest) {
    const found = name.indexOf(part, at);
    at = found === -1 || found < at ? Infinity : found + part.length;
  }
  return at <= name.length - last.length && name.endsWith(last);
}

/** Whether a pattern names this tool. `*` stands for any run of characters. */
export function matchesAny(name: string, patterns: readonly string[] | undefined): boolean {
  return patterns?.some((pattern) => matches(name, pattern)) ?? false;
}

export function isOffered(name: string, { includeTools, excludeTools }: ServerSettings): boolean {
  return (!includeTools || matchesAny(name, includeTools)) && !matchesAny(name, excludeTools);
}
