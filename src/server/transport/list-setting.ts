/** A lone string would be read letter by letter, or matched in part, and so allow more than it says. */
export function listSetting(name: string, value: unknown): string[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value;
  throw new TypeError(`${name} must be an array of strings`);
}
