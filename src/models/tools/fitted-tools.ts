import { isObject, type JsonObject } from '../../platform/json.js';
import type { JsonSchema } from '../../protocol/types.js';
import type { ModelTool, ToolCall } from '../types.js';
import { aliasFor, isPortableName } from './aliases.js';
import { cleanSchema } from './clean-schema.js';
import type { ToolRules } from './rules.js';

/** A tool as one provider is shown it. */
export interface OfferedTool {
  alias: string;
  description: string;
  schema: JsonSchema;
  /** The real name. */
  name: string;
  keyAliases: Map<string, string>;
}

/** An alias ends in a hash and appears nowhere in the original schema, so it means the same at every depth. */
function renameKeys(value: unknown, names: Map<string, string>): unknown {
  if (names.size === 0) return value;
  if (Array.isArray(value)) return value.map((item) => renameKeys(item, names));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [names.get(key) ?? key, renameKeys(item, names)]),
  );
}

/** Tools made to fit one provider, and the way back. */
export class FittedTools {
  readonly offered: OfferedTool[] = [];
  /** About tools that were left out. */
  readonly warnings: string[] = [];
  readonly #byName = new Map<string, OfferedTool>();
  readonly #byAlias = new Map<string, OfferedTool>();

  constructor(tools: readonly ModelTool[], rules: ToolRules, label: string) {
    const names = new Set(tools.map((tool) => tool.name));
    for (const [index, { name, description, inputSchema }] of tools.entries()) {
      if (this.offered.length === rules.maxTools) {
        this.warnings.push(
          `${label} takes at most ${rules.maxTools} tools, so the last ${tools.length - index} are left out, from "${name}" on. Choose tools with includeTools.`,
        );
        break;
      }
      const { schema, keyAliases } = cleanSchema(inputSchema, rules);
      if (!schema || this.#byName.has(name)) {
        const why = schema ? 'another tool has the same name' : 'its input schema does not describe an object';
        this.warnings.push(`The tool "${name}" is left out: ${why}.`);
        continue;
      }
      const alias = isPortableName(name)
        ? name
        : aliasFor(name, (other) => names.has(other) || this.#byAlias.has(other));
      const text = typeof description === 'string' ? description : '';
      const shown = alias === name ? text : `[${name}] ${text}`.trimEnd();
      const tool = { alias, description: shown, schema, name, keyAliases };
      this.offered.push(tool);
      this.#byName.set(name, tool);
      this.#byAlias.set(alias, tool);
    }
  }

  /** Also for tools that are no longer offered, which old messages may name. */
  aliasOf(name: string): string {
    return this.#byName.get(name)?.alias ?? (isPortableName(name) ? name : aliasFor(name));
  }

  /** A call's arguments with the keys that the provider knows. */
  shownArguments(call: ToolCall): JsonObject {
    return renameKeys(call.arguments, this.#byName.get(call.name)?.keyAliases ?? new Map()) as JsonObject;
  }

  /** The real name and arguments of a call that the model made. An unknown name stays as it is. */
  restore(alias: string, shown: JsonObject): Pick<ToolCall, 'name' | 'arguments'> {
    const tool = this.#byAlias.get(alias);
    if (!tool) return { name: alias, arguments: shown };
    const keys = new Map([...tool.keyAliases].map(([key, keyAlias]) => [keyAlias, key]));
    return { name: tool.name, arguments: renameKeys(shown, keys) as JsonObject };
  }

  has(nameOrAlias: string): boolean {
    return this.#byAlias.has(nameOrAlias) || this.#byName.has(nameOrAlias);
  }

  /** The tool that a provider's error is about. Most give only its position. */
  blamedIn(error: string): string | undefined {
    const index = /(?:function_?declarations\[|tools(?:\.|\[(?!\d+\]\.function_?declarations)))(\d+)/i.exec(error)?.[1];
    if (index !== undefined) return this.offered[Number(index)]?.name;
    return this.#byAlias.get(/function ['"]([\w-]+)['"]/.exec(error)?.[1] ?? '')?.name;
  }
}
