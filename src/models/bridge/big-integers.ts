// The SDK writes requests with JSON.stringify, which knows no bigint. One passes through it as a marked string.

const MARKER = `bigint-${crypto.randomUUID()}:`;
/** The quotes are escaped where arguments travel as JSON inside a string. */
const MARKED = new RegExp(`\\\\?"${MARKER}(-?\\d+)\\\\?"`, 'g');

/** A copy with each bigint as a string, which `restoreIntegers` turns back if it is `marked`. */
export function hideIntegers<T>(value: T, marked: boolean): T {
  const prefix = marked ? MARKER : '';
  return JSON.parse(JSON.stringify(value, (_key, item) => (typeof item === 'bigint' ? prefix + item : item)));
}

export const restoreIntegers = (json: string): string => json.replace(MARKED, '$1');
