import { messageOf } from '../platform/errors.js';
import type { CallToolResult, JsonSchema, Tool } from '../protocol/types.js';
import type { CallerSetup } from '../rpc/caller.js';
import { compileSchema } from '../schema/index.js';

/** The `_meta` key that says why a result's structured content failed, or escaped, its check. */
const META_OUTPUT_PROBLEM = 'tooldock/outputProblem';

/** Checks structured results of listed tools. The tool has run by then, so a mismatch is marked, not thrown. */
export class OutputChecker {
  readonly #report: CallerSetup['onOddity'];
  readonly #schemas = new Map<string, { source: JsonSchema; compiled?: ReturnType<typeof compileSchema> }>();

  constructor(report: CallerSetup['onOddity']) {
    this.#report = report;
  }

  learn(tools: Tool[]): void {
    for (const { name, outputSchema } of tools) {
      if (outputSchema) this.#schemas.set(name, { source: outputSchema });
      else this.#schemas.delete(name);
    }
  }

  check(name: string, result: CallToolResult): CallToolResult | Promise<CallToolResult> {
    const schema = this.#schemas.get(name);
    if (!schema || result.isError) return result;
    const mark = (problem: string): CallToolResult => {
      this.#report('bad-result', `the result of tool "${name}" ${problem}`);
      return { ...result, _meta: { ...result._meta, [META_OUTPUT_PROBLEM]: problem } };
    };
    if (result.structuredContent === undefined) return mark('has no structuredContent, though it has an outputSchema.');
    return (async () => {
      try {
        schema.compiled ??= compileSchema(schema.source);
        const outcome = await schema.compiled.validate(result.structuredContent);
        return 'problem' in outcome ? mark(`does not match its outputSchema: ${outcome.problem}`) : result;
      } catch (error) {
        return mark(`could not be checked, since its outputSchema is unusable: ${messageOf(error)}`);
      }
    })();
  }
}
