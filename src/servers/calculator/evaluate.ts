import jsep from 'jsep';
import { constants, functions } from './functions.js';
import { Quantity } from './quantity.js';

/** The parser drops parentheses, which `(-2)^2` needs, so each pair is turned into a call of this name. */
const GROUP = '$';
const DEFAULT_TIMEOUT = 2000;
const POWER_PRECEDENCE = 11;
const NUMBER = String.raw`(?<![\w.])(\d+(?:\.\d+)?)`;
/** Other ways to write things, where they can mean only one thing. `100 + 10%` and `2²^3` can mean two. */
const SPELLINGS: [RegExp, string][] = [
  [/\[([^[\]]*)\]/g, '($1)'],
  [/[×·⋅]|(?<=[\d)]\s+|[1-9)]|\d0)x(?=\s*[\d(])/g, '*'],
  [/÷/g, '/'],
  [/[−–]/g, '-'],
  [/\*\*/g, '^'],
  [/π/g, ' pi '],
  [/\bmod\b/g, '%'],
  [/\bmath\./g, ''],
  [/=\s*\??$/, ''],
  [/√(?=\()/g, 'sqrt'],
  [new RegExp(`√${NUMBER}`, 'g'), 'sqrt($1)'],
  [new RegExp(`(?<!e[+-])${NUMBER}!`, 'g'), 'factorial($1)'],
  [new RegExp(String.raw`${NUMBER}%(?=\s*[*/])`, 'g'), '($1/100)'],
  [new RegExp(String.raw`(?<=[*/]\s*|\(\s*1\s*[+-]\s*)${NUMBER}%(?=\s*($|[)+]|-\s))`, 'g'), '($1/100)'],
];

jsep.addBinaryOp('^', POWER_PRECEDENCE, true);

const operators = new Map<string, (left: Quantity, right: Quantity) => Quantity>([
  ['+', (left, right) => left.plus(right)],
  ['-', (left, right) => left.minus(right)],
  ['*', (left, right) => left.times(right)],
  ['/', (left, right) => left.over(right)],
  ['%', (left, right) => left.minus(right.times(left.over(right).floor()))],
  ['^', (left, right) => left.power(right)],
]);

const unreadable = (): Error =>
  new SyntaxError(
    'That is not an expression. Use numbers without thousands separators, + - * / ^ % (remainder), ' +
      'parentheses and functions; write every multiplication with *, and 15% as 15/100.',
  );

function normalize(expression: string): string {
  const typed = expression
    // Full-width forms, as a Chinese keyboard types them. NFKC as a whole would turn 2² into 22.
    .replace(/[\uff01-\uff5e\u3000]/g, (character) => character.normalize('NFKC'))
    .replace(/⁻?[⁰¹²³⁴-⁹]+(?![⁰¹²³⁴-⁹]|\s*(\^|\*\*))/g, (raised) => `^(${raised.normalize('NFKC')})`)
    .toLowerCase()
    .trim();
  const text = SPELLINGS.reduce((sofar, [spelling, usual]) => sofar.replace(spelling, usual), typed);
  // The parser would pass over stray commas, and read "50% + 1" as a remainder.
  if (/[^\w\s.,+\-*/^%()]|^,|,\s*$|[\w.]\s+[\w.]|\S%\s*[+-]|\d,0\d\d/.test(text)) throw unreadable();
  return text.replace(/(\w\s*)?\(/g, (all, name) => (name ? all : `${GROUP}(`));
}

function call(name: string, values: Quantity[]): Quantity {
  if (name === GROUP) {
    if (values.length !== 1) throw unreadable();
    return values[0] as Quantity;
  }
  if (name === 'log' && values.length === 1)
    throw new SyntaxError('Say which logarithm: ln(x), log10(x) or log(x, base).');
  const operation = functions.get(name);
  if (!operation)
    throw new SyntaxError(`There is no function ${name}. There are: ${[...functions.keys()].join(', ')}.`);
  const [fewest, most, apply] = operation;
  if (values.length < fewest || values.length > most)
    throw new SyntaxError(`${name} cannot take ${values.length} arguments.`);
  return apply(...(values as [Quantity]));
}

/** Counts processor time, so that a busy machine gives the same answers. */
function refuseIfLate(started: NodeJS.CpuUsage): void {
  const timeout = Number(process.env.CALCULATOR_TIMEOUT) || DEFAULT_TIMEOUT;
  if (process.cpuUsage(started).user / 1000 > timeout) {
    throw new RangeError(`Working it out takes more than ${timeout} ms (setting: CALCULATOR_TIMEOUT). Split it up.`);
  }
}

function evaluateNode(expression: jsep.Expression, started: NodeJS.CpuUsage): Quantity {
  const node = expression as jsep.CoreExpression;
  function operand(child: jsep.Expression): Quantity {
    const value = evaluateNode(child, started);
    if (child.type !== 'Literal') refuseIfLate(started);
    return value;
  }
  if (node.type === 'Literal' && typeof node.value === 'number') return Quantity.parse(node.raw);
  if (node.type === 'Identifier') {
    const constant = constants.get(node.name);
    if (!constant) throw new SyntaxError(`"${node.name}" is not a number. The only constants are pi and e.`);
    return constant();
  }
  if (node.type === 'UnaryExpression') {
    const value = operand(node.argument);
    return node.operator === '-' ? value.negated() : value;
  }
  if (node.type === 'BinaryExpression') {
    const left = node.left as jsep.CoreExpression;
    // -2^2 is -(2^2), though the parser binds the sign first.
    if (node.operator === '^' && left.type === 'UnaryExpression') {
      return operand({ ...left, argument: { ...node, left: left.argument } });
    }
    const operator = operators.get(node.operator);
    if (operator) return operator(operand(left), operand(node.right));
  }
  if (node.type === 'CallExpression' && node.callee.type === 'Identifier') {
    return call(node.callee.name as string, node.arguments.map(operand));
  }
  throw unreadable();
}

export function evaluate(expression: string): string {
  let tree: jsep.Expression;
  try {
    tree = jsep(normalize(expression));
  } catch {
    // The parser's positions refer to the normalized text, so they would mislead.
    throw unreadable();
  }
  return String(evaluateNode(tree, process.cpuUsage()));
}
