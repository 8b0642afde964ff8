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

function termsOf(text: string): Set<string> {
  const words = toRuns(text).flatMap(wordsOf);
  return new Set(words.map(({ term }) => term));
}

function isVague({ name, description = '' }: Tool): boolean {
  const named = termsOf(name);
  return (
    [...termsOf(description.replace(FILLER, ' '))].every((term) => named.has(term)) || /^\s*\w+\W*$/.test(description)
  );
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

function isSimilar(a: Set<string>, b: Set<string>): boolean {
  const shared = [...a].filter((term) => b.has(term)).length;
  return shared / (a.size + b.size - shared) >= NEAR_DUPLICATE;
}

/** Near-duplicates must share one of their few rarest words, so only tools that do are compared. */
export function nearDuplicates(tools: HubTool[]): [HubTool, Flaw][] {
  const described = tools.map((tool) => ({ tool, terms: termsOf(tool.description ?? '') }));
  const uses = new Map<string, number>();
  for (const { terms } of described) for (const term of terms) uses.set(term, (uses.get(term) ?? 0) + 1);
  const rarestFirst = (a: string, b: string): number => (uses.get(a) ?? 0) - (uses.get(b) ?? 0) || (a < b ? -1 : 1);
  const earlier = new Map<string, typeof described>();

  return described.flatMap((each): [HubTool, Flaw][] => {
    const { tool, terms } = each;
    const rarest = [...terms].sort(rarestFirst).slice(0, terms.size - Math.floor(terms.size * NEAR_DUPLICATE) + 1);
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
