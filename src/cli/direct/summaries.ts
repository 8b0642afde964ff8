// One-line forms of tools and prompts, for `list` and `search`.
import { oneLine } from '../../hub/text-size.js';
import { isObject } from '../../platform/json.js';
import type { Prompt, Tool } from '../../protocol/types.js';

const SUMMARY_LENGTH = 160;

export function toolSignature({ name, inputSchema: { properties, required } }: Tool): string {
  const keys = Object.keys(isObject(properties) ? properties : {});
  return `${name}(${keys.map((key) => (required?.includes(key) ? key : `${key}?`)).join(', ')})`;
}

export function promptSignature({ name, arguments: declared = [] }: Prompt): string {
  return `${name}(${declared.map((each) => (each.required ? each.name : `${each.name}?`)).join(', ')})`;
}

/** A heading, with the start of its description indented below. */
export function entry(heading: string, description: string | undefined, indent: string): string {
  const summary = oneLine(description ?? '', SUMMARY_LENGTH);
  return `${indent}${oneLine(heading)}${summary && `\n${indent}    ${summary}`}`;
}
