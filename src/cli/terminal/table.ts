import { bold, dim } from './style.js';
import { pad, widthOf, wrap } from './wrap.js';

type Alignment = 'left' | 'center' | 'right' | null;

interface Table {
  header: string[];
  rows: string[][];
  align: Alignment[];
}

const MIN_COLUMN = 6;

/** Narrow columns keep their width, and wide ones share what is left. */
function share(wanted: number[], room: number): number[] {
  const given = [...wanted];
  const narrowestFirst = [...wanted.entries()].sort(([, a], [, b]) => a - b);
  for (const [done, [column, width]] of narrowestFirst.entries()) {
    given[column] = Math.min(width, Math.floor(room / (wanted.length - done)));
    room -= given[column];
  }
  return given;
}

function aligned(text: string, width: number, align: Alignment | undefined): string {
  const spare = Math.max(0, width - widthOf(text));
  const before = align === 'right' ? spare : align === 'center' ? spare >> 1 : 0;
  return pad(' '.repeat(before) + text, width);
}

/** For a table with too many columns for the screen: each row as a list of labelled values. */
function drawRecords({ header, rows }: Table, width: number): string[] {
  return (rows.length > 0 ? rows : [[]]).flatMap((row, index) => [
    ...(index > 0 ? [''] : []),
    ...header.flatMap((label, column) => wrap(`${bold(label)}: ${row[column] ?? ''}`, width)),
  ]);
}

export function drawTable(table: Table, width: number): string[] {
  const { header, rows, align } = table;
  const wanted = header.map((label, column) =>
    rows.reduce((widest, row) => Math.max(widest, widthOf(row[column] ?? '')), Math.max(1, widthOf(label))),
  );
  const widths = share(wanted, width - 3 * header.length - 1);
  if (widths.some((given, column) => given < Math.min(MIN_COLUMN, wanted[column] ?? 0)))
    return drawRecords(table, width);

  const bar = dim('│');
  const rule = (left: string, joint: string, right: string): string =>
    dim(left + widths.map((size) => '─'.repeat(size + 2)).join(joint) + right);
  const drawRow = (row: string[]): string[] => {
    const cells = widths.map((size, column) => wrap(row[column] ?? '', size));
    return Array.from({ length: Math.max(...cells.map((cell) => cell.length)) }, (_, line) => {
      const texts = widths.map((size, column) => aligned(cells[column]?.[line] ?? '', size, align[column]));
      return `${bar} ${texts.join(` ${bar} `)} ${bar}`;
    });
  };
  const body = rows.map(drawRow);
  const between = rule('├', '┼', '┤');
  const ruled = body.some((row) => row.length > 1);
  return [
    rule('┌', '┬', '┐'),
    ...drawRow(header.map(bold)),
    ...body.flatMap((row, index) => (index === 0 || ruled ? [between, ...row] : row)),
    rule('└', '┴', '┘'),
  ];
}
