// Finds descriptions that leave a model guessing, or cost it too much.
import { toRuns, wordsOf } from '../../hub/search/terms.js';
import { DEFAULT_TOOL_BUDGET, definitionTokens, exceedsBudget } from '../../hub/search-tools.js';
import type { HubTool } from '../../hub/types.js';
import { isObject } from '../../platform/json.js';
import type { Tool } from '../../protocol/types.js';
import type { Flaw } from './finding.js';

const COSTLY_TOOL_TOKENS = 1000;
/** The share of their words that two descriptions must have in common to count as the same. */
const NEAR_DUPLICATE = 0.85;
/** Words that say nothing about any one tool. */
const FILLER =
  /\b(a|an|the|this|is|it|to|for|of|my|some|various|tools?|functions?|helper|utility|does|do|handles?|process(es)?|performs?|stuff|things?|something|data|operations?|actions?|description|test|todo|tbd)\b|这是|一个|工具|函数|功能|处理|数据|操作|测试|描述/gi;

/** Lazy, since one telling term is often enough. */
function* termsOf(text: string): Generator<string> {
  for (const run of toRuns(text)) for (const { term } of wordsOf(run)) yield term;
}

function isVague({ name, description = '' }: Tool): boolean {
  if (/^\s*\w+\W*$/.test(description)) return true;
  const named = new Set(termsOf(name));
  for (const term of termsOf(description.replace(FILLER, ' '))) if (!named.has(term)) return false;
  return true;
}

function isDescribed(property: unknown): boolean {
  if (!isObject(property)) return false;
  if (typeof property.description === 'string' && property.description.trim() !== '') return true;
  // A referenced definition may carry the description.
  return '$ref' in property || [property.anyOf, property.oneOf, property.allOf].flat().some(isDescribed);
}

export function descriptionFlaws(tool: Tool): Flaw[] {
  const flaws: Flaw[] = [];
  const fix = 'Say what it does, when to use it, and what it returns.';
  if (!tool.description?.trim()) flaws.push({ problem: 'it has no description.', fix });
  else if (isVague(tool)) flaws.push({ problem: `its description, "${tool.description.trim()}", is vague.`, fix });

  const properties = tool.inputSchema.properties ?? {};
  const bare = Object.keys(properties).filter((key) => !isDescribed(properties[key]));
  if (bare.length > 0) {
    flaws.push({
      problem: `${bare.length > 1 ? 'its parameters have' : 'its parameter has'} no description: ${bare.join(', ')}.`,
      fix: 'Give the meaning, the format and an example of each.',
    });
  }
  const tokens = definitionTokens(tool);
  if (tokens > COSTLY_TOOL_TOKENS) {
    flaws.push({
      problem: `its definition costs about ${tokens} tokens in every model request.`,
      fix: 'Shorten it, or move the reference text into a resource.',
    });
  }
  return flaws;
}

export function budgetFlaws(tools: Tool[], tokens: number): Flaw[] {
  if (!exceedsBudget(tools)) return [];
  const { maxTools, maxToolTokens } = DEFAULT_TOOL_BUDGET;
  const problem = `its ${tools.length} tools cost about ${tokens} tokens, past the budget of ${maxTools} tools or ${maxToolTokens} tokens.`;
  return [
    { problem, fix: 'Merge or shorten tools. tooldock falls back to search; other hosts may refuse or slow down.' },
  ];
}

/** Each description's terms as ascending numbers, the rarest term having the lowest. */
function rankedTerms(tools: Tool[]): Int32Array[] {
  type Term = { uses: number; rank: number };
  const terms = new Map<string, Term>();
  const runs = new Map<string, Term[]>();
  const termFor = (text: string): Term => terms.get(text) ?? (terms.set(text, { uses: 0, rank: 0 }).get(text) as Term);
  const described = tools.map(({ description = '' }) => {
    const found = new Set<Term>();
    for (const run of toRuns(description)) {
      const inRun = runs.get(run) ?? wordsOf(run).map(({ term }) => termFor(term));
      runs.set(run, inRun);
      for (const term of inRun) found.add(term);
    }
    for (const term of found) term.uses++;
    return [...found];
  });
  for (const [rank, term] of [...terms.values()].sort((a, b) => a.uses - b.uses).entries()) term.rank = rank;
  return described.map((found) => new Int32Array(found.map(({ rank }) => rank)).sort());
}

/** Gives up as soon as too many terms differ, which the rare ones at the front soon do. */
function isSimilar(a: Int32Array, b: Int32Array): boolean {
  let [inA, inB, shared] = [0, 0, 0];
  for (;;) {
    const left = Math.min(a.length - inA, b.length - inB);
    if ((shared + left) / (a.length + b.length - shared - left) < NEAR_DUPLICATE) return false;
    if (left === 0) return true;
    const order = (a[inA] as number) - (b[inB] as number);
    if (order <= 0) inA++;
    if (order >= 0) inB++;
    if (order === 0) shared++;
  }
}

/** Near-duplicates must share one of their few rarest words, so only tools that do are compared. */
export function nearDuplicates(tools: HubTool[]): [HubTool, Flaw][] {
  const earlier = new Map<number, { tool: HubTool; terms: Int32Array }[]>();
  return rankedTerms(tools).flatMap((terms, at): [HubTool, Flaw][] => {
    const tool = tools[at] as HubTool;
    const each = { tool, terms };
    const rarest = terms.subarray(0, terms.length - Math.floor(terms.length * NEAR_DUPLICATE) + 1);
    let twin: HubTool | undefined;
    for (const term of rarest) {
      const others = earlier.get(term) ?? [];
      twin ??= others.find((other) => isSimilar(terms, other.terms))?.tool;
      others.push(each);
      earlier.set(term, others);
    }
    if (!twin) return [];
    const problem = `it is a near-duplicate of ${twin.qualifiedName}: a model cannot tell them apart by their descriptions.`;
    return [[tool, { problem, fix: 'Say in each when to use it instead of the other, or merge them.' }]];
  });
}
