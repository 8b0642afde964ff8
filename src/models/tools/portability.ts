import { providers, quirks } from '../providers.js';
import type { ModelTool } from '../types.js';
import { cleanSchema } from './clean-schema.js';
import type { FaultKind } from './rules.js';

export interface PortabilityProblem {
  problem: string;
  fix: string;
  /** The labels of the providers that refuse a request with this tool in it. */
  providers: string[];
}

const USUAL_NAME = /^[\w-]{1,64}$/;

const FIXES: Record<FaultKind, string> = {
  name: 'Use up to 64 letters, digits, "_" and "-", starting with a letter.',
  'root-type': 'Give the schema "type": "object", even if the tool takes no arguments.',
  'root-combinator': 'List all properties in one object, or move the choice into a property.',
  'no-items': 'Add "items" with the type of its elements.',
  key: 'Use up to 64 letters, digits and "_", starting with a letter.',
  malformed: 'Correct or remove that keyword.',
  'old-dialect': 'Write it as JSON Schema 2020-12 does.',
  lookaround: 'Use a simpler pattern, and check the rest in the handler.',
  reference: 'Put the definition under "$defs", or write it in place.',
};

/** What each provider would refuse if a host sent this tool as it is. tooldock's own adapters mend all they can. */
export function portabilityProblems(tool: ModelTool): PortabilityProblem[] {
  const found = new Map<string, PortabilityProblem>();
  for (const { name, label } of providers) {
    const rules = quirks[name].tools;
    if (rules.refuses.length === 0) continue;
    const { faults } = cleanSchema(tool.inputSchema, rules);
    if (!(rules.toolName ?? USUAL_NAME).test(tool.name)) {
      faults.unshift({ kind: 'name', problem: 'the name is too long or has unusual characters' });
    }
    for (const { kind, problem } of faults) {
      if (!rules.refuses.includes(kind)) continue;
      const entry = found.get(problem) ?? { problem, fix: FIXES[kind], providers: [] };
      if (!entry.providers.includes(label)) entry.providers.push(label);
      found.set(problem, entry);
    }
  }
  return [...found.values()];
}
