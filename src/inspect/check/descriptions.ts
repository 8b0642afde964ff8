// Finds descriptions that leave a model guessing, or cost it too much.
import { toRuns, wordsOf } from '../../hub/search/terms.js';
import { ToolIndex } from '../../hub/search/tool-index.js';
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

/** Each tool is compared with its few nearest in the index, not with all others. */
export function nearDuplicates(tools: HubTool[]): [HubTool, Flaw][] {
  const described = tools.flatMap((tool, position) => {
    const { description } = tool;
    return description?.trim() ? [{ name: '', description, position, tool, terms: termsOf(description) }] : [];
  });
  const index = new ToolIndex(described);
  return described.flatMap(({ description, position, tool, terms }): [HubTool, Flaw][] => {
    const twin = index.search(description.slice(0, 500), { limit: 4 }).find((other) => {
      const shared = [...terms].filter((term) => other.terms.has(term)).length;
      return other.position < position && shared / (terms.size + other.terms.size - shared) >= NEAR_DUPLICATE;
    });
    if (!twin) return [];
    const problem = `it is a near-duplicate of ${twin.tool.qualifiedName}: a model cannot tell them apart by their descriptions.`;
    return [[tool, { problem, fix: 'Say in each when to use it instead of the other, or merge them.' }]];
  });
}
