const MAX_SHOWN = 10;
const MAX_LENGTH = 500;

export interface Problem {
  path: readonly PropertyKey[];
  message: string;
}

/** One bounded line, however many things are wrong. */
export function describeProblems<Item>(items: readonly Item[], explain: (item: Item) => Problem): string {
  const lines = items.slice(0, MAX_SHOWN).map((item) => {
    const { path, message } = explain(item);
    const line = path.length > 0 ? `${path.map(String).join('.')}: ${message}` : message;
    return line.length > MAX_LENGTH ? `${line.slice(0, MAX_LENGTH)}…` : line;
  });
  if (items.length > MAX_SHOWN) lines.push(`and ${items.length - MAX_SHOWN} more`);
  return lines.join('; ');
}
